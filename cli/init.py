"""`avfuse init`."""

import click

from ..base.errors import UsageError, did_you_mean


@click.command(short_help="Print a commented recipe to edit.")
@click.argument("name", metavar="[BUILT-IN]", required=False)
def init(name: str | None) -> None:
    """Print a commented recipe to edit; with no name, list the built-in ones.

    Save it with: avfuse init custom > mine.yaml
    """
    from ..recipe.commented import commented
    from ..recipe.variants import built_in, load_variants

    recipes, profiles = built_in("recipes"), built_in("configs.cluster")
    if name is None:
        for known in recipes:
            click.echo(f"{known:14}{load_variants(known)[0].recipe.description}")
        click.echo(f"\nPieces to include: {', '.join(built_in('configs'))}")
        click.echo(f"Cluster profiles: {', '.join(profiles)}")
    elif name in recipes:
        click.echo(commented(load_variants(name)[0].recipe), nl=False)
    elif path := (built_in("configs") | profiles).get(name):
        click.echo(path.read_text(encoding="utf-8"), nl=False)
    else:
        raise UsageError(
            f'"{name}" is not built in.\n'
            f"{did_you_mean(name, [*recipes, *profiles])}`avfuse init` lists what is."
        )
