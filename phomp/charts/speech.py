"""What a recording looks like, and what the acoustic model made of each frame."""

import librosa
import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from scipy.signal import ShortTimeFFT

from phomp.charts.style import GLOSS, plain, styled
from phomp.speech.emissions import Emissions

SHOWN_S = 60
_LABELS_SHOWN = 28
_MEL_BANDS = 64


def spectrogram(samples: np.ndarray, sample_rate: int, emissions: Emissions) -> go.Figure:
    """The first minute's mel spectrogram above its frame probabilities, on one time axis."""
    figure = make_subplots(2, 1, shared_xaxes=True, row_heights=[0.3, 0.7], vertical_spacing=0.03)
    hop = sample_rate // 100
    shown = samples[: SHOWN_S * sample_rate]
    figure.add_heatmap(
        z=_mel_decibels(shown, sample_rate, hop),
        dx=hop / sample_rate,
        colorscale="Magma",
        zsmooth="fast",
        hovertemplate="%{x:.2f} s: %{z} dB<extra></extra>",
        row=1,
        col=1,
    )
    hertz = np.array([300, 1000, 2000, 4000])
    bands = librosa.hz_to_mel(hertz) / librosa.hz_to_mel(sample_rate / 2) * (_MEL_BANDS + 1) - 1
    figure.update_yaxes(title="kHz", tickvals=bands, ticktext=(hertz / 1000).tolist(), row=1)

    frame_s = emissions.frame_s
    probs = np.exp(emissions.log_probs[: round(SHOWN_S / frame_s)])
    peaks = probs.max(axis=0)
    heard = [index for index in np.argsort(-peaks)[:_LABELS_SHOWN] if peaks[index] >= 0.01]
    heard = sorted(heard or [int(peaks.argmax())], key=lambda index: emissions.labels[index])
    names = [{"": "blank", " ": "space"}.get(label, label) for label in emissions.labels]
    figure.add_heatmap(
        z=(100 * probs[:, heard].T).round().astype(np.uint8),
        x0=frame_s / 2,
        dx=frame_s,
        zmin=0,
        zmax=100,
        colorscale=[[0, "rgba(13, 148, 136, 0)"], [0.1, "rgba(13, 148, 136, 0.3)"], [1, GLOSS]],
        hovertemplate="%{y} at %{x:.2f} s: %{z}%<extra></extra>",
        row=2,
        col=1,
    )
    ticks = {"tickvals": list(range(len(heard))), "ticktext": [plain(names[i]) for i in heard]}
    figure.update_yaxes(title="Frame probability", autorange="reversed", row=2, **ticks)
    cut = f" (the first {SHOWN_S})" if emissions.duration_s > SHOWN_S else ""
    figure.update_xaxes(title=f"Seconds{cut}; drag to zoom", row=2)
    figure.update_xaxes(showgrid=False, zeroline=False, range=[0, len(shown) / sample_rate])
    figure.update_yaxes(fixedrange=True, zeroline=False, tickfont_size=11)
    return styled(figure.update_traces(showscale=False), 540).update_layout(margin_t=10)


def _mel_decibels(samples: np.ndarray, sample_rate: int, hop: int) -> np.ndarray:
    # librosa's own transform would spend 15 s compiling on its first use.
    power = ShortTimeFFT.from_window("hann", sample_rate, 512, 512 - hop).spectrogram(samples, p0=0)
    mel = librosa.filters.mel(sr=sample_rate, n_fft=512, n_mels=_MEL_BANDS) @ power + 1e-20
    return (10 * np.log10(mel / mel.max())).clip(min=-70).astype(np.int8)
