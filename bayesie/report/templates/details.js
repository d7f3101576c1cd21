
// A link opens the details that it leads to, and one button opens them all, as only open ones are printed.
function openLinked(hash) {
  const details = document.getElementById(hash.slice(1))?.closest("details");
  if (details) details.open = true;
}
document.addEventListener("click", (event) => openLinked(event.target.closest("a")?.hash ?? ""));
openLinked(location.hash);
const openAll = document.getElementById("open-all");
openAll.parentElement.hidden = false;
openAll.onchange = () => document.querySelectorAll("details").forEach((details) => (details.open = openAll.checked));
