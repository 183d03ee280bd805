// Shows the frame that an explorer's sliders select. lib/display/explorer.py writes the markup.
document.addEventListener("DOMContentLoaded", () => {
  for (const explorer of document.querySelectorAll(".explorer")) {
    const frames = JSON.parse(explorer.querySelector("script").textContent);
    const sliders = [...explorer.querySelectorAll("input")];
    const show = () => {
      for (const slider of sliders) {
        const text = JSON.parse(slider.dataset.labels)[slider.value];
        slider.nextElementSibling.textContent = text;
        slider.setAttribute("aria-valuetext", text);
      }
      explorer.querySelector("img").src = frames[sliders.map((slider) => slider.value).join()];
    };
    explorer.addEventListener("input", show);
    show();
  }
});
