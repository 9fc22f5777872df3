"""Kernel templates launched from a file that sees only their declaration, which CUDA 13 cannot link.

The port gives each a host function template beside its definition, and sends every launch through it.
"""

import re
from collections.abc import Iterator

from cudamend.rules.cuda.kernel_templates import Mention, launches, mentions_in, mentions_of
from cudamend.rules.rule import Edit, Hit, rule
from cudamend.target import Target
from cudamend.tree.files import Kind
from cudamend.tree.inclusion import visible
from cudamend.tree.index import CSource, SourceTree

_PARTS = ("cuda/launch",)
_CONFIGURATION = "cudamend::launch"
_LINKS_ANYWAY = (
    r"-(?:rdc|relocatable-device-code)[= ]true|(?i:nvcc|cuda).*\s-dc\b"
    r"|SEPARABLE_COMPILATION\s+(?:ON|TRUE|1)|template-stub=false"
)


@rule("cuda-template-kernel-linkage", Kind.C, words=["__global__", "<<<"])
def find_launches_across_files(source: CSource, target: Target) -> Iterator[Hit]:
    tree = source.tree
    for name in tree.remember(_launched_across_files) if target.cuda >= (13,) else ():
        if name not in source.text:
            continue
        message = f"the kernel template {name} is launched from another file, which CUDA 13 cannot link"
        if not _is_portable(tree, name):
            for launch in launches(source, name) if _lacks_definition(source, name) else ():
                yield Hit(launch.start(), f"{message}; move its definition to a header")
            continue
        mentions = [one for one in mentions_in(source) if one.head["name"] == name]
        edits = [_launcher_edit(mention) for mention in mentions]
        calls = launches(source, name)
        edits += (edit for launch in calls for edit in _call_edits(source, launch))
        places = [*(mention.head.start() for mention in mentions), *(launch.start() for launch in calls)]
        if places:
            yield Hit(min(places), message, tuple(edits), _PARTS)


def _launched_across_files(tree: SourceTree) -> list[str]:
    # The test of the raw text spares nearly all files the preprocessing.
    declaring = (
        one for one in tree.c_sources_with(["__global__"]) if re.search(r"__global__[^;{]*;", one.text)
    )
    declared = {one.head["name"] for source in declaring for one in mentions_in(source) if not one.body_end}
    names = [
        name
        for name in sorted(declared)
        if any(
            launches(source, name) and _lacks_definition(source, name)
            for source in tree.c_sources_with([name])
        )
    ]
    builds = map(tree.source, tree.paths(Kind.MAKE, Kind.CMAKE, Kind.SHELL) if names else ())
    return [] if any(re.search(_LINKS_ANYWAY, build.code) for build in builds) else names


def _lacks_definition(source: CSource, name: str) -> bool:
    """A header's launch may be compiled after a definition that only its includer sees."""
    homes = [one.source for one in mentions_of(source.tree, name) if one.body_end]
    if not homes or (source.is_header and any(home.is_header for home in homes)):
        return False
    return not visible(source, homes)


def _is_portable(tree: SourceTree, name: str) -> bool:
    """The host function needs names for the parameters, and to be instantiated wherever the kernel is."""
    mentions = mentions_of(tree, name)
    definitions = [one for one in mentions if one.body_end]
    return (
        all(one.is_instantiation or not one.head["arguments"] for one in mentions)
        and all(all(one.template_names + one.value_names) for one in definitions)
        and any(one.is_instantiation or (one.body_end and launches(one.source, name)) for one in mentions)
        and not tree.paths_with([f"launch_{name}"])
    )


def _launcher_edit(mention: Mention) -> Edit:
    source, head, (opening, closing) = mention.source, mention.head, mention.signature.parentheses
    template = " ".join(["template", *(head["parameters"] or "").split()])
    name = f"{head['scope']}launch_{head['name']}{head['arguments'] or ''}"
    parameters = " ".join(source.code[opening + 1 : closing - 1].split())
    parameters = f", {parameters}" if parameters else ""
    line_break = source.newline(head.start()) + source.indent(head.start())
    keep = "CUDAMEND_KEEP " if _is_first_declaration(mention) else ""
    if not mention.body_end:
        is_extern = source.before(head.start()).rstrip().endswith("extern")
        separator = " " if source.macro_around(head.start()) else line_break
        text = f"{template} {keep}void {name}({_CONFIGURATION}{parameters});{separator}"
        return Edit(head.start(), head.start(), text + "extern " * is_extern)
    kernel = f"{head['name']}<{', '.join(mention.template_names)}>"
    lines = (
        source.newline(head.start()),
        template,
        f"{keep}void {name}({_CONFIGURATION} how{parameters}) {{",
        f"  {kernel}<<<how.grid, how.block, how.shared, how.stream>>>({', '.join(mention.value_names)});",
        "}",
    )
    return Edit(mention.body_end, mention.body_end, line_break.join(lines))


def _is_first_declaration(mention: Mention) -> bool:
    """nvcc takes a template's attributes from its first declaration, and warns about later ones."""
    source = mention.source
    earlier = (
        one.source
        for one in mentions_of(source.tree, mention.head["name"])
        if one.source.path != source.path or one.head.start() < mention.head.start()
    )
    return not mention.is_instantiation and not visible(source, earlier)


def _call_edits(source: CSource, launch: re.Match[str]) -> tuple[Edit, ...]:
    """Comments and line breaks between the parts of the launch stay where they are."""
    opening = launch.start("opening") + launch["opening"].index("<")
    following = source.text[launch.end()]
    separator = (
        "" if re.compile(r"\s*\)").match(source.code, launch.end()) else "," if following.isspace() else ", "
    )
    return (
        Edit(launch.start(), launch.start(), "launch_"),
        Edit(opening, launch.end("opening"), f"({_CONFIGURATION}("),
        Edit(*launch.span("closing"), f"){separator}"),
    )
