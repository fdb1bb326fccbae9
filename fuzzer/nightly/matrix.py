"""The matrix file. docs/reference/matrix.md describes it."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.harness.signatures import check_pattern, is_among, matches
from revizor_rtl.models.rtl.manifest.design import BTU_TRACES
from revizor_rtl.support.cache import content_key
from revizor_rtl.support.documents import Listed, Names, Schema, fold, read_document, validate
from revizor_rtl.support.errors import BadValue, UsageError, suggest

VERSION = 1
MAX_CAMPAIGNS = 1000


def _patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(check_pattern, patterns))


_Patterns = Annotated[Names, AfterValidator(_patterns)]
_Name = Annotated[str, Field(min_length=1)]
_Parameters = dict[str, int | str]
_Count = Annotated[int, Field(ge=1, le=1 << 48)]


def _place(value: str, folder: Path) -> str:
    """A built-in name stays, and a path is relative to the matrix."""
    is_path = Path(value).suffix or "/" in value or "\\" in value
    return str(folder / value.replace("\\", "/")) if is_path else value


class Row(Schema):
    design: _Name
    contract: _Name
    name: str = ""
    parameters: _Parameters = Field(default_factory=dict)
    btu_traces: str | None = None
    config: str | None = None
    template: str | None = None
    observers: Names = ()
    include: Names = ()
    exclude: Names = ()
    profile: str | None = None
    scenarios: Annotated[tuple[Annotated[str, BeforeValidator(str)], ...], Listed] = ()
    without: Names = ()
    engine: str | None = None
    inputs: _Count | None = None
    programs: _Count | None = None
    weight: Annotated[float, Field(gt=0, le=1000)] = 1
    min_compared: _Count | None = None
    catch: _Patterns = ()
    accept: _Patterns = ()
    control: bool = False

    @model_validator(mode="after")
    def _controls_catch(self) -> "Row":
        if self.control and not self.catch:
            raise BadValue("a control needs `catch`", "Say which signatures it must show.")
        return self

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        options = [f"{name}={value}" for name, value in self.parameters.items()]
        options += [f"with {name}" for name in self.include]
        options += [f"without {name}" for name in (*self.exclude, *self.without)]
        options += [f"scenario {number}" for number in self.scenarios]
        options += filter(None, [self.profile, self.btu_traces, self.engine, *self.observers])
        options += [Path(file).stem for file in (self.config, self.template) if file]
        design, contract = (_stem(x) for x in (self.design, self.contract))
        return f"{design} against {contract}" + f" ({', '.join(options)})" * bool(options)

    @property
    def slug(self) -> str:
        """The name of its folders."""
        slug = re.sub(r"[^\w+]+", "-", self.title.lower()).strip("-") or "campaign"
        return f"{slug[:51]}-{content_key([slug])[:8]}" if slug[60:] else slug

    @property
    def known(self) -> frozenset[str]:
        return frozenset((*self.catch, *self.accept))

    def is_new(self, signature: str, kind: str) -> bool:
        return not is_among(signature, self.known) and not (self.control and kind == "leak")

    def missed(self, seen: Collection[str]) -> list[str]:
        return [x for x in self.catch if not any(matches(x, signature) for signature in seen)]

    def settings(self, folder: Path, replacements: Mapping[str, str]) -> Settings:
        traces = {BTU_TRACES: self.btu_traces} if self.btu_traces else {}
        return Settings(
            contract=_place(self.contract, folder),
            design=replacements.get(fold(self.design)) or _place(self.design, folder),
            parameters=self.parameters | traces,
            config=self.config and _place(self.config, folder),
            template=self.template and _place(self.template, folder),
            programs=self.programs,
            inputs=self.inputs,
            nonstop=True,
            engine=self.engine,
            observers=self.observers,
            include=self.include,
            exclude=self.exclude,
            profile=self.profile,
            scenarios=self.scenarios,
            without=self.without,
        )


class Regression(Schema):
    corpus: str | None = None
    design: str | None = None
    parameters: _Parameters = Field(default_factory=dict)

    def arguments(self, folder: Path, replacements: Mapping[str, str]) -> dict[str, Any]:
        design = self.design and (
            replacements.get(fold(self.design)) or _place(self.design, folder)
        )
        corpus = self.corpus and folder / self.corpus.replace("\\", "/")
        return {"corpus": corpus, "design": design, "parameters": self.parameters}


class Matrix(Schema):
    version: Literal[1] = 1
    budget: Annotated[float, Field(gt=0, le=1e8)] = 3600
    min_compared: _Count = 1000
    regressions: Annotated[tuple[Regression, ...], Listed] = ()
    campaigns: Annotated[tuple[Row, ...], Listed, Field(min_length=1, max_length=MAX_CAMPAIGNS)]

    @model_validator(mode="after")
    def _distinct(self) -> "Matrix":
        slugs = [row.slug for row in self.campaigns]
        for row in self.campaigns:
            if slugs.count(row.slug) > 1:
                raise BadValue(f"two campaigns are both '{row.title}'", "Give one a short `name`.")
        return self

    def chosen(self, only: Collection[str]) -> list[Row]:
        def names(row: Row) -> set[str]:
            return {fold(name) for name in (row.title, row.slug, row.design, _stem(row.design))}

        known = sorted({name for row in self.campaigns for name in names(row)})
        for name in only:
            if fold(name) not in known:
                raise UsageError(f"--only: the matrix has no '{name}'", suggest(name, known))
        wanted = set(map(fold, only))
        return [row for row in self.campaigns if not only or wanted & names(row)]

    def replacements(self, given: Mapping[str, str | Path]) -> dict[str, str]:
        designs = [x.design for x in self.campaigns] + [x.design for x in self.regressions]
        known = sorted({fold(design) for design in designs if design})
        for name in given:
            if fold(name) not in known:
                raise UsageError(
                    f"--replace: the matrix has no design '{name}'", suggest(name, known)
                )
        return {fold(name): str(file) for name, file in given.items()}


def _stem(name: str) -> str:
    return Path(name.replace("\\", "/")).stem


def load_matrix(path: Path) -> Matrix:
    return validate(Matrix, read_document(path, "toml", VERSION), path)
