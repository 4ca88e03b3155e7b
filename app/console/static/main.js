// Shows the page that the address names, such as #/filters/news?topic=wheat.

import { abandonCalls } from "./api.js";
import { showLatest, tags } from "./dom.js";
import { classifierPage } from "./pages/classifier.js";
import { datasetPage } from "./pages/dataset.js";
import { filterPage } from "./pages/filter.js";
import { fusionPage } from "./pages/fusion.js";
import { homePage } from "./pages/home.js";
import { labelPage } from "./pages/label.js";
import { languageModelPage } from "./pages/language-model.js";
import { uploadPage } from "./pages/upload.js";
import { heading } from "./parts/layout.js";

const PAGES = {
  "": homePage,
  upload: uploadPage,
  "datasets/NAME": datasetPage,
  "datasets/NAME/label": labelPage,
  "filters/NAME": filterPage,
  "fusions/NAME": fusionPage,
  "language-models/NAME": languageModelPage,
  "classifiers/NAME": classifierPage,
};

const main = document.querySelector("main");
const show = showLatest(main);

async function missingPage() {
  return heading("There is no such page", tags.a({ href: "#/" }, "See models and datasets"));
}

async function navigate() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)(.*)/);
  const name = path.split("/")[1];
  const route = path.replace(/\/[A-Za-z0-9][\w.-]*/, "/NAME");
  const page = Object.hasOwn(PAGES, route) ? PAGES[route] : missingPage;
  abandonCalls();
  await show(() => page({ ...Object.fromEntries(new URLSearchParams(search)), name }));
  document.title = [main.querySelector("h1")?.textContent, "termsift"].filter(Boolean).join(" · ");
  scrollTo(0, 0);
  (main.querySelector("[data-focus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", navigate);
navigate();
