"""Audio as phones, browsers and ffmpeg compress it."""

import io

import av
import numpy as np

from turnkeeper.units import RATE


class _Pipe(io.RawIOBase):
    """An encoder cannot go back in it to write the length."""

    def __init__(self, content):
        self.write = content.write

    def writable(self):
        return True


def compressed(samples, container, codec, rate=48_000, layout="mono", piped=False, **options):
    content = io.BytesIO()
    with av.open(_Pipe(content) if piped else content, "w", container, options=options) as file:
        settings = {"flags": "+qscale", "global_quality": "472"} if codec == "libmp3lame" else {}
        stream = file.add_stream(codec, rate, settings, layout=layout)  # MP3 at a variable rate
        frame = av.AudioFrame.from_ndarray(np.array(samples[None]), "flt", "mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return content.getvalue()
