document.querySelector("main").addEventListener("click", (event) => {
  if (event.target.closest("summary")) return;
  const value = event.target.closest("[data-of]")?.dataset.of.split(" ")[0];
  for (const element of document.querySelectorAll("[data-of]")) {
    element.classList.toggle("lit", element.dataset.of.split(" ").includes(value));
  }
  for (const stage of document.querySelectorAll("pre")) {
    const first = stage.querySelector("div.lit") ?? stage.querySelector(".lit");
    if (first && !stage.contains(event.target)) stage.scrollTop = first.offsetTop - 8;
  }
});
