"""How a user's session was made: enough to build its twin, even after the session is gone."""

from dataclasses import dataclass, field
from typing import Any, Self

from qprof_jupyter.capture import htp, runtime
from qprof_jupyter.capture.worker import describe_interface
from qprof_jupyter.core.devices import NOT_A_DEVICE
from qprof_jupyter.core.model_names import UNNAMED, name_of_model
from qprof_jupyter.core.origin import FileVersion

_OPTIONS = (
    "intra_op_num_threads inter_op_num_threads execution_mode execution_order graph_optimization_level "
    "enable_cpu_mem_arena enable_mem_pattern enable_mem_reuse use_deterministic_compute use_per_session_threads "
    "enable_profiling"
).split()

# Entries cannot be listed, so sessions are told apart by those known to change what runs or how fast.
_ENTRIES = (
    "session.intra_op.allow_spinning session.inter_op.allow_spinning session.intra_op.spin_duration_us "
    "session.intra_op.spin_backoff_max session.force_spinning_stop session.intra_op_thread_affinities "
    "session.dynamic_block_base session.disable_prepacking session.set_denormal_as_zero session.disable_quant_qdq "
    "session.disable_double_qdq_remover session.enable_quant_qdq_cleanup session.qdqisint8allowed "
    "session.x64quantprecision session.qdq_matmulnbits_accuracy_level session.disable_aot_function_inlining "
    "session.graph_optimizations_loop_level session.use_env_allocators session.kernel_dispatch_policy "
    "optimization.enable_gelu_approximation optimization.disable_specified_optimizers "
    "optimization.enable_cast_chain_elimination mlas.enable_gemm_fastmath_arm64_bfloat16 mlas.use_lut_gemm "
    "mlas.disable_kleidiai mlas.qnbit.force_fp32"
).split()


@dataclass
class Witnessed:
    """What only watching a session's creation reveals."""

    file: FileVersion | None = None
    disabled_optimizers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Recipe:
    """Equal recipes mean the same model with the same settings, provided that both were `witnessed`."""

    file: FileVersion | None
    data: bytes | None
    providers: list[tuple[str, dict[str, str]]]
    settings: tuple[Any, ...]
    disabled_optimizers: frozenset[str]
    interface: str
    name: str
    witnessed: bool = field(compare=False)
    options: Any = field(compare=False)
    options_owner: Any = field(compare=False)  # keeps shared initializers alive

    @property
    def on_htp(self) -> bool:
        return self.providers[0][0] == htp.PROVIDER

    @classmethod
    def of(cls, session: Any, seen: Witnessed | None) -> Self:
        model = runtime.model_of(session)
        options, owner = runtime.options_of(session)
        provider_options = session.get_provider_options()
        # Libraries that take the first available provider get this one, which leaves every node to the next.
        providers = [name for name in session.get_providers() if name != NOT_A_DEVICE]
        path = model if isinstance(model, str) else None
        return cls(
            file=seen.file if seen else FileVersion.of(path) if path else None,
            data=model if isinstance(model, bytes) else None,
            providers=[(name, dict(provider_options.get(name, {}))) for name in providers],
            settings=(
                *(getattr(options, name) for name in _OPTIONS),
                *(runtime.config_entry(options, key) for key in _ENTRIES),
            ),
            disabled_optimizers=seen.disabled_optimizers if seen else frozenset(),
            interface=describe_interface(session),
            name=name_of_model(path) if path else session.get_modelmeta().graph_name or UNNAMED,
            witnessed=seen is not None,
            options=options,
            options_owner=owner,
        )
