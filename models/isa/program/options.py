"""`ProgramOptions`: a user's program and its policy, as every command that takes one names them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from revizor_rtl.models.isa.program.caller import called
from revizor_rtl.models.isa.program.ir import Program
from revizor_rtl.models.isa.program.linker import Executable
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import Policy, parse_policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.table import Isa
from revizor_rtl.support.arguments import check_range
from revizor_rtl.support.errors import UsageError, bad_value

DEFAULT_MAX_LENGTH = 128


@dataclass(frozen=True)
class ProgramOptions:
    """Raises `UsageError` for a policy that cannot be read."""

    file: str
    entry: str | None = None
    secret: tuple[str, ...] = ()
    public: tuple[str, ...] = ()
    registers: Mapping[str, int | str] = field(default_factory=dict)
    linked: tuple[str, ...] = ()
    max_length: int | None = None
    crypto: tuple[str, ...] = ()
    isa: str | None = None
    policy: Policy = field(init=False)

    def __post_init__(self) -> None:
        check_range("--max-length", self.max_length, 1, 1 << 20)
        policy = parse_policy(self.secret, self.public, self.registers, self.linked)
        object.__setattr__(self, "policy", policy)

    @property
    def chosen_isa(self) -> Isa | None:
        try:
            return None if self.isa is None else Isa.parse(self.isa)
        except ValueError as error:
            raise bad_value("--isa", error) from None

    def placed(
        self, program: Program | Executable, machine: Machine, swap: bool = False
    ) -> Subject:
        """With its buffers in memory, in the opposite order if `swap`."""
        policy = replace(self.policy, buffers=self.policy.buffers[:: -1 if swap else 1])
        try:
            return Subject.of(program, policy, machine, self.max_length or DEFAULT_MAX_LENGTH)
        except UsageError as error:
            raise error.within(self.file) from None

    def called(
        self, program: Program | Executable, machine: Machine, swap: bool = False
    ) -> Subject:
        """Likewise, and knowing only what any caller guarantees."""
        return called(self.placed(program, machine, swap), machine, self.file)
