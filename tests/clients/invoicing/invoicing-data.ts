// Types and seed data. Everything lives in memory and starts afresh with each run. Amounts are in cents.

export const ROLES = ["admin", "accountant", "sales", "viewer"] as const;
export const STATUSES = ["draft", "sent", "paid"] as const;

export type Role = (typeof ROLES)[number];
export type Company = { name: string; currency: string; prefix: string; nextNumber: number };
export type User = { id: string; companyId: string; role: Role };
export type Customer = { id: string; companyId: string; name: string; email: string; address: string; terms: number };
export type Line = { description: string; quantity: number; unit_cents: number };
export type Payment = { amount_cents: number; reference: string; received_at: string };
export type Invoice = {
  id: string;
  companyId: string;
  number: string;
  customerId: string;
  ownerId: string;
  status: (typeof STATUSES)[number];
  memo: string;
  internalNote: string;
  lines: Line[];
  payments: Payment[];
  createdAt: string;
  updatedAt: string;
};

export const companies: Record<string, Company> = {
  acme: { name: "Acme Industrial Supply", currency: "USD", prefix: "ACM", nextNumber: 145 },
  globex: { name: "Globex Design Studio", currency: "EUR", prefix: "GLX", nextNumber: 61 },
  initech: { name: "Initech IT Services", currency: "GBP", prefix: "INI", nextNumber: 14 },
};

export const accounts: (User & { token: string })[] = [
  { id: "acme-admin", companyId: "acme", role: "admin", token: "test_7c1e94b2d05a48f3a6e1" },
  { id: "acme-accountant", companyId: "acme", role: "accountant", token: "test_e3586fa10b7d42c99d04" },
  { id: "acme-sales", companyId: "acme", role: "sales", token: "test_29bd70c4e8f1463a85b7" },
  { id: "acme-viewer", companyId: "acme", role: "viewer", token: "test_a40f3d6195ce47b2b86c" },
  { id: "globex-admin", companyId: "globex", role: "admin", token: "test_5d92c8e7314b40af9f23" },
  { id: "globex-sales", companyId: "globex", role: "sales", token: "test_b6710a5fd2e94c388e5a" },
  { id: "globex-viewer", companyId: "globex", role: "viewer", token: "test_08e4b39c67a24d15ac7f" },
  { id: "initech-admin", companyId: "initech", role: "admin", token: "test_f1a527d08c3649eb9410" },
];

export const customers: Customer[] = [
  {
    id: "cus_201", companyId: "acme", name: "Harbor Point Shipyard", terms: 30,
    email: "payables@harborpoint.example", address: "18 Drydock Avenue, Portland, ME",
  },
  {
    id: "cus_202", companyId: "acme", name: "Redfern Bottling", terms: 45,
    email: "ap@redfern.example", address: "940 Canal Road, Dayton, OH",
  },
  {
    id: "cus_203", companyId: "globex", name: "Lindenhof Hotels", terms: 14,
    email: "rechnungen@lindenhof.example", address: "Uferweg 7, Konstanz",
  },
  {
    id: "cus_204", companyId: "globex", name: "Maison Verte Cosmetics", terms: 30,
    email: "compta@maisonverte.example", address: "52 Rue des Tanneurs, Lyon",
  },
  {
    id: "cus_205", companyId: "initech", name: "Thornbury Dental Group", terms: 30,
    email: "accounts@thornburydental.example", address: "3 Castle Mews, Bristol",
  },
];

type Seed = Omit<Invoice, "payments" | "createdAt" | "updatedAt"> & { date: string; payments?: Payment[] };

const seeds: Seed[] = [
  {
    id: "inv_1001", companyId: "acme", number: "ACM-0141", customerId: "cus_201", ownerId: "acme-accountant",
    status: "paid", date: "2025-01-14", memo: "Annual crane maintenance",
    internalNote: "Paid early again, so consider raising their credit limit.",
    lines: [{ description: "Gantry crane inspection and lubrication", quantity: 2, unit_cents: 184_500 }],
    payments: [{ amount_cents: 369_000, reference: "ACH 884213", received_at: "2025-01-29T15:02:00.000Z" }],
  },
  {
    id: "inv_1002", companyId: "acme", number: "ACM-0142", customerId: "cus_202", ownerId: "acme-sales",
    status: "sent", date: "2025-02-03", memo: "Conveyor parts for the second filling line",
    internalNote: "Two cheques bounced last autumn; hold further orders until this clears.",
    lines: [
      { description: "Stainless conveyor rollers", quantity: 40, unit_cents: 6_275 },
      { description: "Freight to Dayton", quantity: 1, unit_cents: 31_000 },
    ],
  },
  {
    id: "inv_1003", companyId: "globex", number: "GLX-0057", customerId: "cus_203", ownerId: "globex-admin",
    status: "sent", date: "2025-02-10", memo: "Rebranding of the lakeside properties",
    internalNote: "They are negotiating a sale of the chain, so collect before June.",
    lines: [{ description: "Brand identity workshop and style guide", quantity: 1, unit_cents: 1_240_000 }],
  },
  {
    id: "inv_1004", companyId: "acme", number: "ACM-0143", customerId: "cus_202", ownerId: "acme-accountant",
    status: "draft", date: "2025-03-05", memo: "Emergency boiler repair over the weekend",
    internalNote: "Waive the call-out surcharge if they complain.",
    lines: [{ description: "Pressure valve replacement, labour", quantity: 9, unit_cents: 14_500 }],
  },
  {
    id: "inv_1005", companyId: "globex", number: "GLX-0058", customerId: "cus_204", ownerId: "globex-sales",
    status: "paid", date: "2025-03-11", memo: "Packaging for the spring skincare range",
    internalNote: "Our margin was only eight percent; quote higher next season.",
    lines: [{ description: "Carton and label artwork", quantity: 6, unit_cents: 78_000 }],
    payments: [{ amount_cents: 468_000, reference: "SEPA 5520917", received_at: "2025-04-02T08:41:00.000Z" }],
  },
  {
    id: "inv_1006", companyId: "initech", number: "INI-0012", customerId: "cus_205", ownerId: "initech-admin",
    status: "sent", date: "2025-03-18", memo: "Quarterly network maintenance",
    internalNote: "The practice manager disputes the hours billed in February.",
    lines: [{ description: "Managed firewall and backup monitoring", quantity: 3, unit_cents: 52_500 }],
  },
  {
    id: "inv_1007", companyId: "acme", number: "ACM-0144", customerId: "cus_201", ownerId: "acme-sales",
    status: "draft", date: "2025-04-07", memo: "Welding supplies for the ferry refit",
    internalNote: "Commission on this order is still under review.",
    lines: [{ description: "Flux-cored wire, 15 kg spool", quantity: 24, unit_cents: 8_990 }],
  },
  {
    id: "inv_1008", companyId: "globex", number: "GLX-0059", customerId: "cus_204", ownerId: "globex-admin",
    status: "draft", date: "2025-04-15", memo: "Launch campaign for the unannounced perfume",
    internalNote: "Do not send until the photographer confirms her fee.",
    lines: [{ description: "Studio photography, day rate", quantity: 4, unit_cents: 135_000 }],
  },
  {
    id: "inv_1009", companyId: "globex", number: "GLX-0060", customerId: "cus_203", ownerId: "globex-sales",
    status: "draft", date: "2025-04-22", memo: "Website maintenance retainer",
    internalNote: "We would accept a tenth less to keep the retainer.",
    lines: [{ description: "Booking page updates and hosting", quantity: 3, unit_cents: 64_000 }],
  },
  {
    id: "inv_1010", companyId: "initech", number: "INI-0013", customerId: "cus_205", ownerId: "initech-admin",
    status: "draft", date: "2025-05-06", memo: "Replacement computers for the reception desk",
    internalNote: "The supplier gave us a rebate that we are not passing on.",
    lines: [{ description: "Compact desktop with imaging software", quantity: 5, unit_cents: 71_900 }],
  },
];

export const invoices: Invoice[] = [];
for (const { date, payments = [], ...rest } of seeds) {
  const createdAt = `${date}T09:30:00.000Z`;
  invoices.push({ ...rest, payments, createdAt, updatedAt: payments.at(-1)?.received_at ?? createdAt });
}
