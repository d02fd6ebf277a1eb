// Asks the browser for a passkey, and posts its answer as an ordinary form. It also takes a link's `#section` through a
// sign-in that leaves the page. No other script runs anywhere.

// ES256, Ed25519 and RS256, as COSE numbers them.
const ALGORITHMS = [-7, -8, -257];

/** @type {(text?: string) => Uint8Array<ArrayBuffer>} */
const decode = (text = "") =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));

/** @type {(bytes: ArrayBuffer | null) => string} */
const encode = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes ?? []))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");

/** @type {(form: HTMLFormElement) => Promise<Record<string, string>>} */
async function create(form) {
  const { challenge, host, user = "", handle, invitation = "", elsewhere = "" } = form.dataset;
  // It may have been accepted in another tab, and a second passkey would only be in the way of the first.
  const code = String(new FormData(form).get("code"));
  if (!(await fetch(invitation, { method: "POST", body: new URLSearchParams({ code }) })).ok) {
    location.assign(elsewhere);
    throw new Error("the invitation no longer works");
  }
  // A device replaces any passkey that has the same id, so each try has its own.
  const id = new TextEncoder().encode(`${handle}.${crypto.randomUUID()}`);
  const made = await navigator.credentials.create({
    publicKey: {
      challenge: decode(challenge),
      rp: { id: host, name: "Scopewell" },
      // The day tells it from the passkey of an earlier invitation.
      user: { id, name: `${user} (${new Date().toISOString().slice(0, 10)})`, displayName: user },
      pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { residentKey: "required", requireResidentKey: true, userVerification: "required" },
    },
  });
  const response = /** @type {AuthenticatorAttestationResponse} */ (/** @type {PublicKeyCredential} */ (made).response);
  return {
    client_data: encode(response.clientDataJSON),
    authenticator_data: encode(response.getAuthenticatorData()),
    public_key: encode(response.getPublicKey()),
    algorithm: String(response.getPublicKeyAlgorithm()),
  };
}

/** @type {(form: HTMLFormElement) => Promise<Record<string, string>>} */
async function sign({ dataset: { challenge, host } }) {
  const publicKey = { challenge: decode(challenge), rpId: host, userVerification: /** @type {const} */ ("required") };
  const shown = /** @type {PublicKeyCredential} */ (await navigator.credentials.get({ publicKey }));
  const response = /** @type {AuthenticatorAssertionResponse} */ (shown.response);
  return {
    id: encode(shown.rawId),
    client_data: encode(response.clientDataJSON),
    authenticator_data: encode(response.authenticatorData),
    signature: encode(response.signature),
    user_handle: encode(response.userHandle),
  };
}

/**
 * A passkey needs a host name, so a page that was reached by an IP address is opened again under one.
 * @type {(form: HTMLFormElement) => boolean}
 */
function leaveIfElsewhere({ dataset: { host, elsewhere = "" } }) {
  if (location.hostname !== host) {
    location.assign(elsewhere);
  }
  return location.hostname !== host;
}

/** @type {(form: HTMLFormElement, ask: typeof sign) => void} */
function offer(form, ask) {
  form.querySelector("button")?.addEventListener("click", async () => {
    if (leaveIfElsewhere(form)) {
      return;
    }
    try {
      for (const [name, value] of Object.entries(await ask(form))) {
        form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
      }
      form.submit();
    } catch {
      document.querySelector("#no-passkey")?.removeAttribute("hidden");
    }
  });
}

/** @type {(form: HTMLFormElement) => void} */
function postCodeInLink(form) {
  const field = /** @type {HTMLInputElement} */ (form.elements.namedItem("code"));
  if (location.hash.length > 1) {
    field.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname + location.search);
    form.submit();
  }
}

// A browser never sends the section to a server, and drops it at a provider's own forms.
function keepSection() {
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[href*='/sign-in/provider?']"))) {
    link.href += encodeURIComponent(location.hash);
  }
  for (const next of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("#use-passkey [name=next]"))) {
    next.value += location.hash;
  }
}

if (location.pathname.includes("/read/") && location.hash !== "#passkey") {
  keepSection();
}
const [inviting, creating, signing] = ["invitation", "create-passkey", "use-passkey"].map((id) => document.forms.namedItem(id));
if (inviting) {
  postCodeInLink(inviting);
  addEventListener("hashchange", () => postCodeInLink(inviting));
}
if (creating && !leaveIfElsewhere(creating)) {
  offer(creating, create);
}
if (signing) {
  offer(signing, sign);
  // The button was pressed under the other name.
  if (location.hash === "#passkey") {
    history.replaceState(null, "", location.pathname + location.search);
    signing.querySelector("button")?.click();
  }
}
