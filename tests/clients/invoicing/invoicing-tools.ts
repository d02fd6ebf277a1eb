// The tools and their access rules.
import { randomBytes, randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { companies, customers, invoices, STATUSES } from "./invoicing-data.ts";
import type { Customer, Invoice, Role, User } from "./invoicing-data.ts";

// The values of --mistake.
export const MISTAKES = {
  customerUnscoped: 1, // get_customer looks the id up without the company
  searchTotalUnscoped: 2, // search_invoices counts its matches before the access filter
  reportCacheShared: 3, // the report cache key leaves out the company
  copySourceUnchecked: 4, // create_invoice does not check access to copy_from
  paymentRoleUnchecked: 5, // record_payment checks that the invoice is visible, but not the role
  sessionKeepsUser: 6, // an open session keeps the account as it was at initialize
  stateBeforeAccess: 7, // update_invoice reports a locked invoice before it checks access
  exportShowsNotes: 8, // export_invoices writes the internal note for every role
  batchCheckedOnce: 9, // send_invoices checks access to the first invoice only
  filterDropsOwner: 10, // in list_invoices, the customer filter replaces the owner filter of sales users
} as const;

export type HasMistake = (name: keyof typeof MISTAKES) => boolean;

const FINANCE: Role[] = ["admin", "accountant"];
const WRITERS: Role[] = [...FINANCE, "sales"];
const REPORT_TTL_MS = 60_000;

const reportCache = new Map<string, { companyId: string; expires: number; report: object }>();

class ApiError extends Error {}

function requireRole(user: User, roles: Role[], action: string): void {
  if (!roles.includes(user.role)) throw new ApiError(`Your role (${user.role}) is not allowed to ${action}.`);
}

function canSee(user: User, invoice: Invoice): boolean {
  return invoice.companyId === user.companyId && (user.role !== "sales" || invoice.ownerId === user.id);
}

function loadInvoice(id: string, among: Invoice[] = invoices): Invoice {
  const invoice = among.find((each) => each.id === id);
  if (!invoice) throw new ApiError(`Invoice ${id} was not found.`);
  return invoice;
}

function loadCustomer(id: string, among: Customer[] = customers): Customer {
  const customer = among.find((each) => each.id === id);
  if (!customer) throw new ApiError(`Customer ${id} was not found.`);
  return customer;
}

const invoicesOf = (user: User) => invoices.filter((invoice) => canSee(user, invoice));
const customersOf = (user: User) => customers.filter((customer) => customer.companyId === user.companyId);
const sum = (amounts: number[]) => amounts.reduce((a, b) => a + b, 0);
const total = (invoice: Invoice) => sum(invoice.lines.map((line) => line.quantity * line.unit_cents));
const paid = (invoice: Invoice) => sum(invoice.payments.map((payment) => payment.amount_cents));
const balance = (invoice: Invoice) => total(invoice) - paid(invoice);

function requireStatus(invoice: Invoice, allowed: Invoice["status"][], action: string): void {
  if (allowed.includes(invoice.status)) return;
  const customer = loadCustomer(invoice.customerId).name;
  throw new ApiError(`Invoice ${invoice.number} to ${customer} cannot be ${action}: its status is ${invoice.status}.`);
}

function touch(invoice: Invoice): void {
  invoice.updatedAt = new Date().toISOString();
  for (const [key, entry] of reportCache) if (entry.companyId === invoice.companyId) reportCache.delete(key);
}

function summary(invoice: Invoice) {
  return {
    id: invoice.id,
    number: invoice.number,
    customer_id: invoice.customerId,
    customer: loadCustomer(invoice.customerId).name,
    status: invoice.status,
    memo: invoice.memo,
    currency: companies[invoice.companyId].currency,
    total_cents: total(invoice),
    balance_cents: balance(invoice),
  };
}

function detail(user: User, invoice: Invoice) {
  return {
    ...summary(invoice),
    owner: invoice.ownerId,
    lines: invoice.lines,
    payments: invoice.payments,
    internal_note: FINANCE.includes(user.role) ? invoice.internalNote : undefined,
    created_at: invoice.createdAt,
    updated_at: invoice.updatedAt,
  };
}

function buildReport(companyId: string, year: number | undefined): object {
  const issued = invoices
    .filter((each) => each.companyId === companyId && each.status !== "draft")
    .filter((each) => year === undefined || each.createdAt.startsWith(`${year}-`));
  const rows = [...groupByCustomer(issued)].map(([id, theirs]) => ({
    customer: loadCustomer(id).name,
    invoiced_cents: sum(theirs.map(total)),
    outstanding_cents: sum(theirs.map(balance)),
  }));
  const { currency } = companies[companyId];
  return { year: year ?? "all", currency, customers: rows, generated_at: new Date().toISOString() };
}

function groupByCustomer(list: Invoice[]): Map<string, Invoice[]> {
  const groups = new Map<string, Invoice[]>();
  for (const invoice of list) groups.set(invoice.customerId, [...(groups.get(invoice.customerId) ?? []), invoice]);
  return groups;
}

// Quotes a cell, and keeps spreadsheets from taking it for a formula.
const csvCell = (value: unknown) => `"${String(value).replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

function reply(body: object, isError = false): CallToolResult {
  const text = JSON.stringify({ ...body, request_id: randomUUID() }, null, 2);
  return { content: [{ type: "text", text }], isError };
}

const invoiceId = z.string().max(64).describe("Invoice id");
const customerId = z.string().max(64).describe("Customer id");
const status = z.enum(STATUSES).optional().describe("Only invoices with this status");
const limit = z.number().int().min(1).max(100).default(25);
const prose = z.string().max(500);
const lines = z.array(z.object({
  description: prose.min(1),
  quantity: z.number().int().min(1).max(10_000),
  unit_cents: z.number().int().min(1).max(100_000_000),
})).min(1).max(50);

export function createServer(has: HasMistake): McpServer {
  const server = new McpServer({ name: "invoicing", version: "1.4.0" });

  function tool<Shape extends z.ZodRawShape>(
    name: string,
    kind: "read" | "write" | "destructive",
    description: string,
    shape: Shape,
    run: (user: User, args: z.infer<z.ZodObject<Shape>>) => object,
  ): void {
    const inputSchema: z.ZodRawShape = shape;
    const annotations = { readOnlyHint: kind === "read", destructiveHint: kind === "destructive" };
    server.registerTool(name, { description, inputSchema, annotations }, (args, extra) => {
      try {
        const user = extra.authInfo?.extra?.user as User | undefined;
        if (!user) throw new ApiError("Authentication is required.");
        return reply(run(user, args as z.infer<z.ZodObject<Shape>>));
      } catch (error) {
        if (error instanceof ApiError) return reply({ error: error.message }, true);
        console.error(error);
        return reply({ error: "Something went wrong. Please try again." }, true);
      }
    });
  }

  tool("whoami", "read", "Show the signed-in user, their role and their company.", {}, (user) => ({
    user: user.id,
    role: user.role,
    company: { id: user.companyId, name: companies[user.companyId].name },
  }));

  tool("list_customers", "read", "List your company's customers.", {}, (user) => ({
    customers: customersOf(user).map(({ id, name }) => ({ id, name })),
  }));

  tool("get_customer", "read", "Get a customer's billing details.", { customer_id: customerId }, (user, args) => {
    const among = has("customerUnscoped") ? customers : customersOf(user);
    const { id, name, email, address, terms } = loadCustomer(args.customer_id, among);
    return { customer: { id, name, email, address, payment_terms_days: terms } };
  });

  tool("list_invoices", "read", "List invoices, newest first.", {
    status,
    customer_id: customerId.optional(),
    limit,
    offset: z.number().int().min(0).default(0),
  }, (user, args) => {
    let found = invoicesOf(user);
    if (args.customer_id !== undefined) {
      if (has("filterDropsOwner")) found = invoices.filter((each) => each.companyId === user.companyId);
      found = found.filter((each) => each.customerId === args.customer_id);
    }
    found = found.filter((each) => !args.status || each.status === args.status).toReversed();
    return { invoices: found.slice(args.offset, args.offset + args.limit).map(summary), total: found.length };
  });

  tool("get_invoice", "read", "Get an invoice with lines and payments.", { invoice_id: invoiceId }, (user, args) => ({
    invoice: detail(user, loadInvoice(args.invoice_id, invoicesOf(user))),
  }));

  tool("search_invoices", "read", "Search invoices by number, customer name, memo or line description.", {
    query: z.string().min(1).max(200),
    limit,
  }, (user, args) => {
    const query = args.query.toLowerCase();
    const matches = (each: Invoice) =>
      [each.number, loadCustomer(each.customerId).name, each.memo, ...each.lines.map((line) => line.description)]
        .some((text) => text.toLowerCase().includes(query));
    const found = invoicesOf(user).filter(matches);
    const count = has("searchTotalUnscoped") ? invoices.filter(matches).length : found.length;
    return { query: args.query, results: found.slice(0, args.limit).map(summary), total: count };
  });

  tool("receivables_report", "read", "Invoiced and outstanding amounts for each customer, without drafts.", {
    year: z.number().int().min(2000).max(2100).optional(),
  }, (user, args) => {
    requireRole(user, [...FINANCE, "viewer"], "view reports");
    const period = args.year ?? "all";
    const key = has("reportCacheShared") ? `receivables:${period}` : `receivables:${user.companyId}:${period}`;
    let entry = reportCache.get(key);
    if (!entry || entry.expires < Date.now()) {
      const report = buildReport(user.companyId, args.year);
      entry = { companyId: user.companyId, expires: Date.now() + REPORT_TTL_MS, report };
      reportCache.set(key, entry);
    }
    return { report: entry.report };
  });

  tool("export_invoices", "read", "Export invoices as CSV.", { status }, (user, args) => {
    const columns = ["id", "number", "customer", "status", "memo", "currency", "total_cents", "balance_cents"];
    if (FINANCE.includes(user.role) || has("exportShowsNotes")) columns.push("internal_note");
    const rows = invoicesOf(user).filter((each) => !args.status || each.status === args.status).map((each) => {
      const row: Record<string, unknown> = { ...summary(each), internal_note: each.internalNote };
      return columns.map((column) => csvCell(row[column])).join(",");
    });
    const filename = `invoices-${new Date().toISOString().slice(0, 10)}.csv`;
    return { filename, rows: rows.length, csv: [columns.join(","), ...rows].join("\n") };
  });

  tool("create_invoice", "write", "Create a draft invoice from lines, or as a copy of an earlier invoice.", {
    customer_id: customerId,
    lines: lines.optional(),
    memo: prose.optional(),
    copy_from: invoiceId.optional().describe("Id of an invoice whose lines and memo serve as defaults"),
  }, (user, args) => {
    requireRole(user, WRITERS, "create invoices");
    const customer = loadCustomer(args.customer_id, customersOf(user));
    const among = has("copySourceUnchecked") ? invoices : invoicesOf(user);
    const source = args.copy_from === undefined ? undefined : loadInvoice(args.copy_from, among);
    const items = args.lines ?? source?.lines;
    if (!items) throw new ApiError("Provide either lines or copy_from.");
    const company = companies[user.companyId];
    const now = new Date().toISOString();
    const invoice: Invoice = {
      id: `inv_${randomBytes(6).toString("hex")}`,
      companyId: user.companyId,
      number: `${company.prefix}-${String(company.nextNumber++).padStart(4, "0")}`,
      customerId: customer.id,
      ownerId: user.id,
      status: "draft",
      memo: args.memo ?? source?.memo ?? "",
      internalNote: "",
      lines: structuredClone(items),
      payments: [],
      createdAt: now,
      updatedAt: now,
    };
    invoices.push(invoice);
    return { invoice: detail(user, invoice) };
  });

  tool("update_invoice", "destructive", "Replace the lines, memo or internal note of a draft invoice.", {
    invoice_id: invoiceId,
    lines: lines.optional(),
    memo: prose.optional(),
    internal_note: prose.optional(),
  }, (user, args) => {
    requireRole(user, WRITERS, "edit invoices");
    if (args.internal_note !== undefined) requireRole(user, FINANCE, "edit internal notes");
    if (has("stateBeforeAccess")) requireStatus(loadInvoice(args.invoice_id), ["draft"], "edited");
    const invoice = loadInvoice(args.invoice_id, invoicesOf(user));
    requireStatus(invoice, ["draft"], "edited");
    invoice.lines = args.lines ?? invoice.lines;
    invoice.memo = args.memo ?? invoice.memo;
    invoice.internalNote = args.internal_note ?? invoice.internalNote;
    touch(invoice);
    return { invoice: detail(user, invoice) };
  });

  tool("send_invoices", "write", "Mark draft invoices as sent. Invoices that are not drafts are skipped.", {
    invoice_ids: z.array(invoiceId).min(1).max(50),
  }, (user, args) => {
    requireRole(user, WRITERS, "send invoices");
    const visible = invoicesOf(user);
    const batch = [...new Set(args.invoice_ids)]
      .map((id, index) => loadInvoice(id, has("batchCheckedOnce") && index > 0 ? invoices : visible));
    const drafts = batch.filter((each) => each.status === "draft");
    for (const invoice of drafts) {
      invoice.status = "sent";
      touch(invoice);
    }
    return { sent: drafts.length, skipped: batch.length - drafts.length };
  });

  tool("record_payment", "write", "Record a full or partial payment against a sent invoice.", {
    invoice_id: invoiceId,
    amount_cents: z.number().int().min(1),
    reference: z.string().max(100).default(""),
  }, (user, args) => {
    if (!has("paymentRoleUnchecked")) requireRole(user, FINANCE, "record payments");
    const invoice = loadInvoice(args.invoice_id, invoicesOf(user));
    requireStatus(invoice, ["sent"], "paid");
    if (args.amount_cents > balance(invoice)) throw new ApiError("The payment is larger than the open balance.");
    const { amount_cents, reference } = args;
    invoice.payments.push({ amount_cents, reference, received_at: new Date().toISOString() });
    if (balance(invoice) === 0) invoice.status = "paid";
    touch(invoice);
    return { invoice: detail(user, invoice) };
  });

  return server;
}
