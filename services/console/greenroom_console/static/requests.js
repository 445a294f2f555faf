// Sends forms and opens dialogs without leaving the page, so that what was typed survives an error.
//   data-dialog    shows the reply's #panel in the dialog
//   data-swap=ID   replaces that element with the reply's
//   data-auto=ID   does so whenever a field of the form changes
//   data-typed     holds unsaved text, so leaving asks first
//   data-live      is fetched again every second, until it no longer has this mark

const dialog = document.getElementById("dialog");
const words = document.body.dataset;

class Refusal extends Error {
  constructor(notice) {
    super(words.unreachable);
    this.notice = notice;
  }
}

/** Gives the page that came back, or the address to go on to. */
async function ask(address, body) {
  const headers = { "Greenroom-Script": "1" };
  const reply = await fetch(address, { method: body ? "POST" : "GET", body, headers });
  if (reply.status === 204) return { onward: reply.headers.get("Location") };
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!reply.ok) throw new Refusal(page.getElementById("problem"));
  return { page };
}

function swap(page, id, focused = document.activeElement.id) {
  const old = document.getElementById(id);
  const fresh = page.getElementById(id);
  if (!fresh) return location.reload();
  const hadFocus = old.contains(document.activeElement) || old.querySelector("[inert]");
  old.replaceWith(fresh);
  fresh.dispatchEvent(new Event("shown", { bubbles: true }));
  if (hadFocus) (fresh.querySelector("[data-focus]") ?? document.getElementById(focused) ?? fresh.querySelector("textarea"))?.focus();
}

function openDialog(page) {
  dialog.replaceChildren(page.getElementById("panel"));
  dialog.dispatchEvent(new Event("shown", { bubbles: true }));
  dialog.showModal();
  dialog.querySelector("textarea, input:not([type=hidden])")?.focus();
}

function complain(place, error) {
  const notice = error.notice ?? Object.assign(document.createElement("p"), { textContent: words.unreachable });
  Object.assign(notice, { id: "", className: "notice bad problem", role: "alert" });
  place.prepend(notice);
  for (const { dataset } of notice.querySelectorAll("[data-field]")) {
    place.querySelector(`[name="${CSS.escape(dataset.field)}"]`)?.setAttribute("aria-invalid", "true");
  }
  notice.scrollIntoView({ block: "nearest" });
}

async function attempt(place, action) {
  document.querySelectorAll(".problem").forEach((notice) => notice.remove());
  place.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
  try {
    await action();
  } catch (error) {
    complain(place, error);
  }
}

async function send(form, button) {
  const focused = document.activeElement;
  const body = new FormData(form, button);
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  // The reply replaces the form, so anything typed while waiting would be lost.
  form.inert = true;
  button?.classList.add("busy");
  await attempt(form, async () => {
    let { page, onward } = await ask(address, body);
    form.removeAttribute("data-typed");
    if (onward && dialog.open && document.getElementById("playground")) {
      dialog.close();
      return swap((await ask(location.href)).page, "playground");
    }
    if (onward && (!form.dataset.swap || form.dataset.swap === "panel")) return location.assign(onward);
    if (onward) {
      ({ page } = await ask(onward));
      history.replaceState(null, "", onward);
    }
    if ("dialog" in form.dataset) openDialog(page);
    else swap(page, form.dataset.swap, focused.id);
  });
  form.inert = false;
  button?.classList.remove("busy");
  if (focused.isConnected && document.activeElement === document.body) focused.focus();
}

// One after another, so that a slow reply cannot bring back an older choice.
let turn = Promise.resolve();
let changes = 0;

function remember(form) {
  const change = ++changes;
  const body = new FormData(form);
  turn = turn.then(() =>
    attempt(form, async () => {
      await ask(form.getAttribute("action"), body);
      const { page } = await ask(location.href);
      const typing = document.activeElement.matches("input[type=text]") && form.contains(document.activeElement);
      if (change === changes && !typing && !form.inert) swap(page, form.dataset.auto);
    }),
  );
}

function mayClose() {
  return !dialog.querySelector("[data-typed]") || confirm(words.discard);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  turn.then(() => send(form.isConnected ? form : document.getElementById(form.id), button?.isConnected ? button : null));
});

document.addEventListener("change", ({ target: { form } }) => form?.dataset.auto && remember(form));
document.addEventListener("input", ({ target }) => target.matches("textarea, dialog input") && target.form.toggleAttribute("data-typed", true));
addEventListener("beforeunload", (event) => document.querySelector("[data-typed]") && event.preventDefault());
dialog.addEventListener("cancel", (event) => event.target !== dialog || mayClose() || event.preventDefault());
dialog.addEventListener("close", () => (dialog.querySelector("[data-changed]") ? location.reload() : dialog.replaceChildren()));

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-dialog], a[data-swap], dialog a[data-close]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("close" in link.dataset) return mayClose() && dialog.close();
  attempt(document.getElementById("main"), async () => {
    const { page } = await ask(link.href);
    if (!link.dataset.swap) return openDialog(page);
    swap(page, link.dataset.swap);
    history.replaceState(null, "", link.href);
  });
});

const lastShown = new Map();

// Replacing a button while it is being pressed would lose the click.
function update(page, part) {
  const fresh = page.getElementById(part.id)?.outerHTML;
  if (part.matches(":active") || (fresh && fresh === lastShown.get(part.id))) return;
  lastShown.set(part.id, fresh);
  swap(page, part.id);
}

async function refresh() {
  if (!document.hidden && document.querySelector("[data-live]")) {
    // A failed read is simply tried again.
    const { page } = await ask(location.href).catch(() => ({}));
    if (page) document.querySelectorAll("[data-live]").forEach((part) => update(page, part));
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 300);
