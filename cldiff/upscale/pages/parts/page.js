// The language of a page. An element keeps its phrase's key and values, so that it can be put into the other language.
const $ = (selector) => document.querySelector(selector);
let language = navigator.language.startsWith("zh") ? 1 : 0;

function phrase(key, values = {}) {
  return WORDS[key][language].replace(/{(\w+)}/g, (_, name) => values[name].toLocaleString("en"));
}

function say(element, key, values = {}) {
  Object.assign(element.dataset, { say: key, values: JSON.stringify(values) });
  element.textContent = phrase(key, values);
}

function translate() {
  document.documentElement.lang = LANGUAGES[language];
  for (const element of document.querySelectorAll("[data-say]")) {
    say(element, element.dataset.say, JSON.parse(element.dataset.values ?? "{}"));
  }
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", phrase(element.dataset.label));
    if (element.title) element.title = phrase(element.dataset.label);
  }
}

$("#language").onclick = () => {
  language = 1 - language;
  translate();
};
translate();
