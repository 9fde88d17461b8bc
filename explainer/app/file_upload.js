/** Reads files from a file dialog, or dropped anywhere on the page, and sends them in chunks. See file_upload.py. */

const CHUNK_BYTE_COUNT = 2 ** 21; // well under the server's limit for one message

/** @param {{model: any, el: HTMLElement}} context */
export function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    hidden: true,
  });
  const button = Object.assign(document.createElement("button"), { className: "file-upload" });
  const updateLabel = () => (button.textContent = model.status || "Open or drop a table or model");
  el.append(button, input);
  model.on("status", updateLabel);
  updateLabel();

  /** @type {PromiseWithResolvers<{expects_chunk: boolean}> | undefined} */
  let pendingResponse;
  model.on("msg:custom", (/** @type {{expects_chunk: boolean}} */ response) =>
    pendingResponse?.resolve(response),
  );

  /** @param {object} message */
  function sendRequest(message) {
    pendingResponse = Promise.withResolvers();
    model.send_msg(message);
    return pendingResponse.promise;
  }

  /** @param {File} file */
  async function sendFile(file) {
    let response = await sendRequest({ name: file.name, size: file.size });
    for (let offset = 0; response.expects_chunk; offset += CHUNK_BYTE_COUNT)
      response = await sendRequest({
        chunk: await file.slice(offset, offset + CHUNK_BYTE_COUNT).arrayBuffer(),
      });
  }

  let uploadQueue = Promise.resolve();
  /** @param {Iterable<File>} files */
  function enqueueFiles(files) {
    for (const file of files)
      uploadQueue = uploadQueue
        .then(() => sendFile(file))
        .catch(() => model.send_msg({ unreadable: file.name }));
  }

  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    enqueueFiles(input.files ?? []);
    input.value = ""; // so that choosing the same file again fires `change`
  });
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    enqueueFiles(event.dataTransfer.files);
  });
}
