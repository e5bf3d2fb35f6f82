"""`esc info`"""

from __future__ import annotations

import json
import platform

import click

from esc_cli import __version__
from esc_cli.commands import options
from esc_cli.errors import DeviceError


@click.command()
@options.model
@options.as_json
def command(model: str | None, as_json: bool) -> None:
    """Show versions, the model, and which devices work."""
    from esc_cli.engine import session
    from esc_cli.engine.loading import Hardware, load_engine
    from esc_cli.engine.model import Model
    from esc_cli.engine.question import Question
    from esc_cli.engine.settings import Mode
    from esc_cli.formats.fields import aligned
    from esc_cli.inventory.wordnet import wordnet

    opened = Model(model)
    settings = opened.settings
    facts = {
        "esc": __version__,
        "python": platform.python_version(),
        "onnxruntime": session.VERSION,
        "inventory": wordnet().name,
        "model": f"{settings.card.name} ({opened.signature()})",
        "folder": str(opened.folder),
        "licence": settings.card.licence,
        "trained on": ", ".join(settings.card.training_data) or "not stated",
    }
    for name, network in settings.networks.items():
        facts[name] = f"{network.source}; {network.cpu} on the CPU, {network.cuda} on CUDA"
    mode: Mode = "full" if "escher" in settings.networks else "fast"
    probe = Question(["the", "river", "bank"], 2, 3, wordnet().lookup("bank", "NOUN"))
    for device in ("cpu", "cuda"):
        try:
            engine = load_engine(opened, mode, Hardware(device))
            engine.decider([probe])
            facts[device] = f"works: {engine.device}"
        except DeviceError as error:
            facts[device] = str(error)
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(aligned(list(facts.items()))))
