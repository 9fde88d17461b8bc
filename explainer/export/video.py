"""The animation as H.264 or GIF, with a pause on each step. Frames are streamed to the file."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.filter import Graph
from PIL import Image

from explainer.export.frame_capture import FrameCapturer, open_frame_capturer
from explainer.export.job import ExportJob

PAUSE_SECONDS = 2
MP4_FRAME_RATE = 30
GIF_FRAME_RATE = 20
BT709 = 1  # FFmpeg's code for this color space, its primaries and its transfer function
PALETTE_SIZE = (16, 16)
PALETTE_SAMPLE_STEP_COUNT = 8


class _Capture(NamedTuple):
    position: float  # in the timeline
    frame_count: int  # how many video frames show it


def _plan_captures(transition_seconds: list[float], frame_rate: int) -> list[_Capture]:
    pause_frame_count = PAUSE_SECONDS * frame_rate
    captures = [_Capture(0, pause_frame_count)]
    for step_index, seconds in enumerate(transition_seconds[1:], 1):
        frame_count = round(seconds * frame_rate)
        captures += [_Capture(step_index - 1 + index / frame_count, 1) for index in range(1, frame_count)]
        captures.append(_Capture(step_index, pause_frame_count))
    return captures


def _decode_png(png: bytes) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(np.asarray(Image.open(BytesIO(png)).convert("RGB")), format="rgb24")


def _capture_and_encode(
    job: ExportJob, capturer: FrameCapturer, frame_rate: int, encode_png: Callable[[bytes, range], None]
) -> None:
    """Call `encode_png` with each image and its frame indices, while the browser renders the next image."""
    frame_index = 0
    pending_encoding: Future[None] | None = None
    captures = _plan_captures(capturer.get_transition_seconds(), frame_rate)
    with ThreadPoolExecutor(1) as executor:
        for position, frame_count in job.iter_with_progress(captures):
            png = capturer.capture_png(position, optimize_for_speed=True)
            if pending_encoding:
                pending_encoding.result()
            pending_encoding = executor.submit(encode_png, png, range(frame_index, frame_index + frame_count))
            frame_index += frame_count
        if pending_encoding:
            pending_encoding.result()


def write_mp4(job: ExportJob, path: Path) -> None:
    """PowerPoint and Keynote need 4:2:0 chroma subsampling, even dimensions and a constant frame rate."""
    width, height = (length + length % 2 for length in job.render_options.size)
    # Most frames repeat the previous one, and lookahead over them would triple the encoding time.
    codec_options = {
        "preset": "veryfast",
        "qp": "20",
        "profile": "high",
        "x264-params": "bframes=0:scenecut=0:weightp=0",
    }
    with (
        open_frame_capturer(job) as capturer,
        av.open(path, "w", "mp4", options={"movflags": "+faststart"}) as container,
    ):
        stream = container.add_stream(
            "libx264", MP4_FRAME_RATE, codec_options, width=width, height=height, pix_fmt="yuv420p"
        )
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709

        def encode_png(png: bytes, frame_indices: range) -> None:
            frame = _decode_png(png).reformat(
                width, height, "yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            for frame_index in frame_indices:
                frame.pts = frame_index
                container.mux(stream.encode(frame))

        _capture_and_encode(job, capturer, MP4_FRAME_RATE, encode_png)
        container.mux(stream.encode())


def _add_buffer_source(graph: Any, size: tuple[int, int], pixel_format: str) -> Any:
    width, height = size
    return graph.add_buffer(
        width=width, height=height, format=pixel_format, time_base=Fraction(1, GIF_FRAME_RATE)
    )


def _generate_palette(job: ExportJob, capturer: FrameCapturer) -> av.VideoFrame:
    """Return one palette for the file. With a global palette, a frame stores only its changed pixels."""
    graph = Graph()
    source = _add_buffer_source(graph, job.render_options.size, "rgb24")
    graph.link_nodes(source, graph.add("palettegen"), graph.add("buffersink")).configure()
    step_indices = np.unique(np.linspace(0, len(job.timeline.steps) - 1, PALETTE_SAMPLE_STEP_COUNT).round())
    for frame_index, step_index in enumerate(step_indices.tolist()):
        frame = _decode_png(capturer.capture_png(step_index, optimize_for_speed=True))
        frame.pts = frame_index
        graph.push(frame)
    graph.push(None)
    return graph.vpull()


class _PaletteQuantizer:
    def __init__(self, size: tuple[int, int], palette: av.VideoFrame) -> None:
        self._graph = Graph()
        self._frame_source = _add_buffer_source(self._graph, size, "rgb24")
        palette_source = _add_buffer_source(self._graph, PALETTE_SIZE, palette.format.name)
        palette_filter = self._graph.add("paletteuse", "dither=none:diff_mode=rectangle")
        sink = self._graph.add("buffersink")
        self._frame_source.link_to(palette_filter, 0, 0)
        palette_source.link_to(palette_filter, 0, 1)
        palette_filter.link_to(sink)
        self._graph.configure()
        palette.pts = 0
        palette_source.push(palette)
        palette_source.push(None)

    def quantize_frame(self, frame: av.VideoFrame) -> av.VideoFrame:
        self._frame_source.push(frame)
        return self._graph.vpull()


def write_gif(job: ExportJob, path: Path) -> None:
    size = job.render_options.size
    muxer_options = {"final_delay": str(100 * PAUSE_SECONDS)}  # in centiseconds
    with open_frame_capturer(job) as capturer, av.open(path, "w", "gif", options=muxer_options) as container:
        stream: Any = container.add_stream(
            "gif", GIF_FRAME_RATE, width=size[0], height=size[1], pix_fmt="pal8"
        )
        quantizer = _PaletteQuantizer(size, _generate_palette(job, capturer))

        def encode_png(png: bytes, frame_indices: range) -> None:
            frame = _decode_png(png)
            frame.pts = frame_indices.start  # a GIF frame lasts until the next one
            container.mux(stream.encode(quantizer.quantize_frame(frame)))

        _capture_and_encode(job, capturer, GIF_FRAME_RATE, encode_png)
        container.mux(stream.encode())
