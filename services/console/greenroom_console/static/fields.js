// Counters, removable tags, local times, and the Tests group's memory.

const language = document.documentElement.lang;
const numbers = new Intl.NumberFormat(language);
const regional = navigator.languages.find((each) => each.startsWith(language)) ?? language;
const times = new Intl.DateTimeFormat(regional, { dateStyle: "medium", timeStyle: "short" });

// No maxlength: it would cut a pasted text short without a word.
function count(field) {
  const length = [...field.value].length;
  const over = length > field.dataset.limit;
  const counter = field.closest(".field").querySelector(".counter");
  counter.textContent = `${numbers.format(length)} / ${numbers.format(field.dataset.limit)}`;
  counter.classList.toggle("over", over);
  field.setCustomValidity(over ? document.body.dataset.tooLong : "");
}

function prepare(part) {
  part.querySelectorAll("[data-limit]").forEach(count);
  part.querySelectorAll("time").forEach((time) => (time.textContent = times.format(new Date(time.dateTime))));
}

prepare(document);
document.addEventListener("shown", ({ target }) => prepare(target));
document.addEventListener("input", ({ target }) => target.dataset.limit && count(target));
document.addEventListener("click", ({ target }) => target.closest("[data-remove]")?.parentElement.remove());

const group = document.getElementById("tests-group");
if (group) {
  const narrow = matchMedia("(max-width: 760px)");
  const openIfNarrow = () => (group.open ||= narrow.matches);
  openIfNarrow();
  narrow.addEventListener("change", openIfNarrow);
  group.querySelector("summary").addEventListener("click", () => {
    document.cookie = `tests_group=${group.open ? "closed" : "open"}; path=/; max-age=31536000; samesite=lax`;
  });
}
