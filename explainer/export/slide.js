// The deck's end of the protocol in player/js/deck.js. Its bundle is pasted into a slide, after the iframe.
// Each step after the first becomes an empty fragment, so that all of the deck's navigation applies to steps.
// The block keeps these names local, because a deck can contain this script more than once.
{
  const NEXT_KEY = { key: "PageDown", keyCode: 34 };
  const PREVIOUS_KEY = { key: "PageUp", keyCode: 33 };

  const container = /** @type {HTMLElement} */ (document.currentScript?.previousElementSibling);
  const iframe = /** @type {HTMLIFrameElement} */ (container.querySelector("iframe"));
  const slide = /** @type {HTMLElement} */ (container.closest("section"));
  const fragments = container.getElementsByTagName("span");

  /** @param {number} stepCount */
  const setStepCount = (stepCount) => {
    while (fragments.length >= stepCount) fragments[fragments.length - 1].remove();
    while (fragments.length < stepCount - 1)
      container.insertAdjacentHTML("beforeend", '<span class="fragment" data-marpit-fragment></span>');
  };
  const getStepIndex = () =>
    container.querySelectorAll(".visible, [data-bespoke-marp-fragment=active]").length;
  const isSlideVisible = () =>
    Boolean(container.closest("section.present:not(.stack), .bespoke-marp-active"));
  const isInDeck = () => Boolean(container.closest(".reveal, .bespoke-marp-parent, svg"));
  /** @param {object} message */
  const postToLesson = (message) => iframe.contentWindow?.postMessage({ treereel: message }, "*");
  /** @param {object} key */
  const dispatchKey = (key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true }));

  const postState = () => {
    if (!isSlideVisible() && document.activeElement === iframe) iframe.blur();
    postToLesson({ step: getStepIndex(), shown: isSlideVisible() });
  };

  /** Key events are the only navigation that every deck supports. @param {number} stepIndex */
  const navigateDeck = (stepIndex) => {
    const maxKeyCount = 2 * fragments.length + 9;
    for (
      let keyCount = 0;
      keyCount < maxKeyCount && stepIndex !== getStepIndex() && isSlideVisible();
      keyCount++
    )
      dispatchKey(stepIndex > getStepIndex() ? NEXT_KEY : PREVIOUS_KEY);
  };

  setStepCount(Number(container.dataset.steps));
  new MutationObserver(postState).observe(slide.closest("svg") ?? slide, {
    subtree: true,
    attributeFilter: ["class", "data-bespoke-marp-fragment"],
  });
  addEventListener("message", ({ source, data }) => {
    const message = source === iframe.contentWindow && data?.treereel;
    if (!message) return;
    if (message.key) dispatchKey(message.key);
    if (message.count) setStepCount(message.count);
    if (message.count && isInDeck()) postState();
    if (message.step >= 0) navigateDeck(message.step);
  });
  postToLesson({}); // requests the step count, in case the lesson loaded first
}
