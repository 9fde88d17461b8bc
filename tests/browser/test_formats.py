import asyncio
import struct
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from xml.etree import ElementTree

import av
import checks
import numpy as np
import pytest
from PIL import Image, ImageSequence
from pptx import Presentation
from pypdf import PdfReader

import explainer
from explainer import InputError
from explainer.cli import main
from explainer.export import formats
from explainer.lessons.registry import get_lessons

IMAGE_SIZE = (1280, 720)
LAST_ROUND = slice(7, 10)
SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"


def read_pixels(source):
    image = source if isinstance(source, Image.Image) else Image.open(source)
    return np.asarray(image.convert("RGB")).astype(int)


def compute_changed_fraction(first, second):
    """Return the fraction of pixels in which some channel differs by more than 90."""
    return (np.abs(first - second).max(axis=2) > 90).mean()


@pytest.fixture(scope="module")
def lesson():
    return explainer.lesson("boosting", "moons", n_estimators=3)


@pytest.fixture(scope="module")
def reference_images(lesson, tmp_path_factory):
    """The PNG frames of the last round, which every other format must match."""
    paths = lesson.save(tmp_path_factory.mktemp("stills") / "step.png", LAST_ROUND, size=IMAGE_SIZE)
    assert [path.name for path in paths] == ["step-007.png", "step-008.png", "step-009.png"]
    images = [read_pixels(path) for path in paths]
    assert compute_changed_fraction(images[0], images[1]) > 0.01
    assert compute_changed_fraction(images[1], images[2]) > 0.01
    return images


def test_png_equals_the_player_without_its_controls(reference_images, open_exported_lesson, player):
    open_exported_lesson("boosting", "moons", "#step=8", n_estimators=3)
    assert compute_changed_fraction(player.capture_pixels()[:668], reference_images[1][:668]) == 0
    assert reference_images[1][672:, :900].min() == 255


def test_single_step_is_written_to_the_given_path_with_its_options(tmp_path):
    options = ["--steps", "9:10", "--theme", "dark", "--no-captions"]
    assert main(["export", "boosting", "-o", str(tmp_path / "one.PNG"), *options]) == 0
    (path,) = tmp_path.iterdir()
    picture = read_pixels(path)
    assert (path.name, picture.shape) == ("one.PNG", (1080, 1920, 3))
    assert picture.mean() < 60
    assert picture[20:80].max() > 200
    assert picture[90:160].max() < 40


def test_svg_is_vector_with_text_and_matches_the_png(lesson, reference_images, player, tmp_path):
    *_, path = lesson.save(tmp_path / "a.svg", LAST_ROUND, size=IMAGE_SIZE)
    root = ElementTree.parse(path).getroot()
    svg_text = "".join(text.text for text in root.iter(f"{SVG_NAMESPACE}text"))
    assert lesson.steps[-1].title in svg_text
    assert lesson.steps[-1].caption in svg_text
    assert "Round 1" not in svg_text
    assert not list(root.iter(f"{SVG_NAMESPACE}image"))
    player.page.goto(path.as_uri())
    player.page.evaluate("document.fonts.ready.then(() => null)")
    assert compute_changed_fraction(player.capture_pixels(), reference_images[2]) < 0.01


def test_pdf_has_a_vector_page_per_step(lesson, tmp_path):
    pages = PdfReader(lesson.save(tmp_path / "a.pdf", LAST_ROUND)[0]).pages
    assert len(pages) == 3
    for page, step in zip(pages, lesson.steps[LAST_ROUND], strict=True):
        assert "".join(step.title.split()) in "".join(page.extract_text().split())
        assert page.mediabox.width / page.mediabox.height == pytest.approx(16 / 9, rel=2e-3)
        assert not page.images


def test_pptx_has_a_slide_per_step_with_notes_and_alt_text(lesson, reference_images, tmp_path):
    deck = Presentation(lesson.save(tmp_path / "a.pptx", LAST_ROUND, size=IMAGE_SIZE)[0])
    assert deck.slide_width * 9 == deck.slide_height * 16
    for slide, step, reference in zip(deck.slides, lesson.steps[LAST_ROUND], reference_images, strict=True):
        title, picture = slide.shapes
        assert title.text == step.title
        assert (picture.width, picture.height) == (
            deck.slide_width,
            deck.slide_height,
        )
        assert (
            slide.notes_slide.notes_text_frame.text
            == picture.element.nvPicPr.cNvPr.get("descr")
            == step.caption
        )
        assert compute_changed_fraction(read_pixels(BytesIO(picture.image.blob)), reference) == 0


def test_mp4_has_transitions_pauses_and_a_compatible_encoding(lesson, reference_images, tmp_path):
    (path,) = lesson.save(tmp_path / "a.mp4", LAST_ROUND, size=IMAGE_SIZE)
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, container.streams.video[0].average_rate) == ("h264", "yuv420p", 30)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == 3 * 60 + 2 * 11
    for index, reference in [(0, 0), (59, 0), (71, 1), (130, 1), (-1, 2)]:
        assert compute_changed_fraction(frames[index], reference_images[reference]) < 0.002
    assert min(compute_changed_fraction(frames[65], reference) for reference in reference_images) > 0.002
    assert np.abs(np.median(frames[0] - reference_images[0], axis=(0, 1))).max() <= 2
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_gif_has_transitions_and_pauses(lesson, reference_images, tmp_path):
    with Image.open(lesson.save(tmp_path / "a.gif", LAST_ROUND, size=IMAGE_SIZE)[0]) as gif:
        frames = [(frame.info["duration"], read_pixels(frame)) for frame in ImageSequence.Iterator(gif)]
    assert [duration for duration, _ in frames] == [2000, *[50] * 7, 2000, *[50] * 7, 2000]
    assert (
        max(
            compute_changed_fraction(frame, reference)
            for (_, frame), reference in zip(frames[::8], reference_images, strict=True)
        )
        < 0.002
    )


def test_markup_in_column_names_stays_text_in_every_format(tmp_path):
    lesson = explainer.lesson(
        "split", checks.create_special_character_table().rename(columns={"年齢": "bell\a"}), target="kind"
    )
    for name in ("</script>", "$$z$$", "<b>cat</b>", "bell"):
        step = next(step_index for step_index, step in enumerate(lesson.steps) if name in step.title)
        root = ElementTree.parse(lesson.save(tmp_path / "a.svg", step)[0]).getroot()
        assert any(name in text.text for text in root.iter(f"{SVG_NAMESPACE}text"))
    assert (
        "bell"
        in Presentation(lesson.save(tmp_path / "a.pptx", step, size=IMAGE_SIZE)[0])
        .slides[0]
        .shapes.title.text
    )
    assert "bell" in PdfReader(lesson.save(tmp_path / "a.pdf", step)[0]).pages[0].extract_text()


def test_failed_export_keeps_the_existing_files(lesson, tmp_path):
    def fail_at_third_step(completed_count, total_count):
        if completed_count == 2:
            raise OSError("The disk is full.")

    (tmp_path / "a-000.png").write_text("old")
    with pytest.raises(OSError, match="disk is full"):
        lesson.save(tmp_path / "a.png", size=IMAGE_SIZE, progress=fail_at_third_step)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a-000.png", "old")]


def test_save_works_inside_a_running_event_loop(lesson, tmp_path):
    async def run_cell():
        return lesson.save(tmp_path / "a.png", -1, size=(641, 361))

    with ThreadPoolExecutor(1) as kernel:
        (path,) = kernel.submit(lambda: asyncio.run(run_cell())).result()
    assert struct.unpack(">II", path.read_bytes()[16:24]) == (641, 361)


def test_missing_browser_error_has_installation_instructions(lesson, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    monkeypatch.delenv("TREEREEL_BROWSER", raising=False)
    with pytest.raises(InputError, match=r"No Chrome, Edge or Chromium was found\. Install one"):
        lesson.save(tmp_path / "a.png")
    assert formats.list_available_suffixes.__wrapped__() == [".html", ".md"]
    assert lesson.save(tmp_path / "a.md") == list(tmp_path.iterdir())


@pytest.mark.parametrize("can_capture", [True, False])
def test_site_links_every_lesson_with_a_thumbnail(can_capture, player, tmp_path, monkeypatch):
    if not can_capture:
        monkeypatch.setattr(formats, "list_available_suffixes", lambda: [".html", ".md"])
    assert main(["site", str(tmp_path / "new" / "site")]) == 0
    player.page.goto((tmp_path / "new" / "site" / "index.html").as_uri())
    links = player.page.get_by_role("link")
    assert [link.get_attribute("href") for link in links.all()] == [f"{key}.html" for key in get_lessons()]
    card = links.nth(list(get_lessons()).index("split"))
    if not can_capture:
        frame = card.locator("iframe").element_handle().content_frame()
        frame.wait_for_function("window.treereel")
        frame.evaluate("treereel.ready")
    assert (np.ptp(read_pixels(BytesIO(card.screenshot())), axis=2) > 100).mean() > 0.01
    card.click()
    player.page.wait_for_function("window.treereel?.count === 17")
