"""From a corpus to a model's folder."""

from tempfile import TemporaryFile

from phomp.core.errors import PhompError
from phomp.core.paths import StrPath
from phomp.core.progress import Progress, reported, silent
from phomp.speech.adapt.card import save_card
from phomp.speech.adapt.encoder import Encoder
from phomp.speech.adapt.features import FeatureFile
from phomp.speech.adapt.folder import new_folder, save_network, save_processor
from phomp.speech.adapt.material import Material, require_enough
from phomp.speech.adapt.recipes import Trainer
from phomp.speech.adapt.settings import DEFAULT_EFFORT, PRESET_MODELS, Effort, PresetName
from phomp.speech.adaptation_record import Adaptation
from phomp.speech.corpus import Corpus, fingerprint


def adapt(
    corpus: Corpus,
    out: StrPath,
    *,
    model: str | None = None,
    preset: PresetName = "default",
    language: str | None = None,
    paper_cleanup: bool = False,
    seed: int = 0,
    effort: Effort = DEFAULT_EFFORT,
    progress: Progress = silent,
) -> Adaptation:
    """Train a head on a corpus's train split, and save the model in a new or empty folder.

    `model` is the preset's unless given, and `language` picks an adapter of MMS to start from.
    `paper_cleanup` says that the corpus was loaded with it, so that case and full stops stay.
    """
    if preset not in PRESET_MODELS:
        raise PhompError(f"The preset is one of: {', '.join(PRESET_MODELS)}.")
    require_enough(corpus.name, corpus.split("train"), corpus.skipped)
    # Beside the output: the system's temporary folder may be in memory.
    with new_folder(out) as draft, TemporaryFile(dir=draft.parent) as features:
        encoder = Encoder(model or PRESET_MODELS[preset], language, progress)
        material = Material(corpus, encoder, paper_cleanup, progress)
        fingerprints = tuple(
            map(fingerprint, reported(material.clips, progress, "Noting the clips"))
        )
        trainer = Trainer(material, encoder, FeatureFile(features, encoder.device), seed, progress)
        trained = trainer.as_in_the_paper() if preset == "paper" else trainer.by_default(effort)
        record = Adaptation(
            base_model=encoder.checkpoint.name,
            corpus=corpus.name,
            preset=preset,
            seed=seed,
            paper_cleanup=paper_cleanup,
            fingerprints=fingerprints,
            speakers=tuple(sorted({clip.speaker for clip in material.clips} - {""})),
            duration_s=sum(material.durations_s.values()),
            skipped=tuple(material.skipped),
            alphabet="".join(material.labels[2:]),
            layer=trained.layer,
            steps=trained.steps,
            held_out_cer=trained.held_out_cer,
        )
        encoder.keep(0)  # frees its memory for the copy that can be saved
        network, extractor = encoder.load(progress)
        progress("Saving the model", None)
        save_network(draft, network, trained.layer, trained.head)
        save_processor(draft, extractor, material.labels)
        save_card(draft, record, encoder.checkpoint)
        record.save(draft)
    return record
