"""Tone mapping, deinterlacing, compressed TIFF stacks, and the audio of a render."""

import av
import cv2
import numpy as np
import pytest

from cotrack.video.sources import open_source


def encode_frames(path, planes, pixel_format, x264_parameters):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, options={"x264-params": x264_parameters, "crf": "1"})
        frame = av.VideoFrame.from_ndarray(planes, pixel_format)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, pixel_format
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


# The signal levels of 18% grey, reference white and peak white, from ITU-R BT.2408.
@pytest.mark.parametrize(("transfer", "levels"), [("smpte2084", (0.38, 0.58, 1)), ("arib-std-b67", (0.38, 0.75, 1))])
def test_hdr_is_tone_mapped(tmp_path, transfer, levels):
    planes = np.full((3, 32, 96), 128, np.uint8)
    planes[0] = np.repeat(np.round(16 + 219 * np.array(levels)), 32)
    parameters = f"transfer={transfer}:colorprim=bt2020:colormatrix=bt2020nc"
    image = next(open_source(encode_frames(tmp_path / "a.mkv", planes, "yuv444p", parameters)).read()).image
    gray, white, peak = image[16, 16::32].mean(1)
    assert gray == pytest.approx(108, abs=5)
    assert 243 < white < peak


@pytest.mark.parametrize(("field_order", "first_row"), [("tff", 0), ("bff", 1)])
def test_interlaced_frame_shows_its_first_field(tmp_path, field_order, first_row):
    planes = np.full((96, 96), 128, np.uint8)
    planes[:64] = 16
    planes[16 + first_row : 48 : 2, 20:50] = planes[17 - first_row : 48 : 2, 28:58] = 235
    image = next(open_source(encode_frames(tmp_path / "a.mkv", planes, "yuv420p", f"{field_order}=1")).read()).image
    for row in image[18:46, :, 1]:
        assert np.flatnonzero(row > 128).tolist() == list(range(20, 50))


def test_compressed_stack_is_decoded_without_passing_its_path_to_opencv(tmp_path, monkeypatch):
    pages = np.random.default_rng(0).integers(0, 256, (20, 8, 8), np.uint8)
    cv2.imwritemulti(str(tmp_path / "a.tif"), list(pages))
    monkeypatch.delattr(cv2, "imreadmulti")
    source = open_source((tmp_path / "a.tif").rename(tmp_path / "Zoë.tif"))
    assert np.array_equal([frame.image for frame in source.read()], pages)


@pytest.mark.parametrize(("start", "suffix"), [(0, ".mp4"), (15, ".mkv")])
def test_render_keeps_the_audio_in_sync(cotrack, frames, tmp_path, start, suffix):
    samples = np.zeros((1, 44_100 * 2), np.int16)
    samples[0, 44_100:] = 9000 * np.sin(np.arange(44_100) / 9)  # a tone from 1 s on
    with av.open(str(tmp_path / "in.mov"), "w") as container:
        video, audio = container.add_stream("libx264", 25), container.add_stream("pcm_s16le", 44_100, layout="mono")
        video.codec_context.width, video.codec_context.height = 320, 240
        for image in frames[:50]:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        frame = av.AudioFrame.from_ndarray(samples, "s16", "mono")
        frame.rate, frame.pts = 44_100, 0
        container.mux([*video.encode(None), *audio.encode(frame), *audio.encode(None)])
    output = tmp_path / f"out{suffix}"
    options = "--box=60,80,40,40", "--preset=fast", f"--start={start}", "--end=39"
    assert cotrack("track", tmp_path / "in.mov", *options, "--render", output).exit_code == 0
    with av.open(str(output)) as container:
        decoded = list(container.decode(audio=0))
    onset = next(frame.time for frame in decoded if abs(frame.to_ndarray()).max() > 0.1)
    assert onset == pytest.approx(1 - start / 25, abs=0.05)
    assert decoded[-1].time == pytest.approx((40 - start) / 25, abs=0.06)
