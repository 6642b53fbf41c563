// The owner's page keeps its figures fresh, and sends each decision once.
const REFRESH_MS = 5000;
const SETTLE_MS = 1000;
const figures = document.getElementById("figures");
const warning = document.getElementById("alert");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let latest = 0; // of the requests, so that a slow reply can't replace a newer one
let deciding = false;
let shown = figures.innerHTML;

function lock(locked) {
  deciding = locked;
  for (const button of figures.querySelectorAll("button")) button.disabled = locked;
}

// Gives what went wrong, if anything did.
async function load(address, request) {
  const number = ++latest;
  try {
    const response = await fetch(address, request);
    if (response.status === 403) return "This link has been replaced. Use the one that the server printed.";
    if (!response.ok) return (await response.json()).detail;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("figures");
    if (number === latest && fresh.innerHTML !== shown) {
      const focused = document.activeElement.id;
      shown = fresh.innerHTML;
      figures.replaceChildren(...fresh.childNodes);
      document.getElementById(focused)?.focus({ preventScroll: true });
    }
    return "";
  } catch {
    return "The server can't be reached, so these figures may be out of date.";
  }
}

// Include takes the place of Exclude, where the second half of a double click would land on it.
figures.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
figures.addEventListener("submit", async (event) => {
  event.preventDefault();
  lock(true);
  warning.textContent = await load(event.target.action, { method: "POST" });
  lock(true);
  await pause(SETTLE_MS);
  lock(false);
  document.getElementById(event.submitter.id)?.focus({ preventScroll: true });
});

for (let trouble = ""; ; ) {
  await pause(REFRESH_MS);
  if (deciding || document.hidden) continue;
  const found = await load(location.href);
  if (found !== trouble) warning.textContent = trouble = found;
}
