"""`apex.amp`, which is on no package index."""


def apex_amp():
    """apex's own where it is installed. Otherwise what it does in float32, which is nothing."""
    import contextlib
    import importlib

    try:
        return importlib.import_module("apex.amp")
    except ImportError:
        pass

    def require_float32(is_mixed):
        if is_mixed:
            raise RuntimeError(
                "mixed precision needs apex.amp, which is not installed: choose float32 (opt_level O0), "
                "or port the training loop to torch.amp"
            )

    class Amp(object):
        def initialize(self, models, optimizers=None, enabled=True, opt_level="O1", **options):
            require_float32(enabled and (opt_level != "O0" or options.get("cast_model_type")))
            return models if optimizers is None else (models, optimizers)

        def init(self, enabled=True, **options):
            require_float32(enabled)
            return self

        @contextlib.contextmanager
        def scale_loss(self, loss, *optimizers, **options):
            yield loss

        def master_params(self, optimizer):
            return (parameter for group in optimizer.param_groups for parameter in group["params"])

        def float_function(self, function):
            return function

        def register_float_function(self, module, name):
            pass

        def state_dict(self):
            return {}

        def load_state_dict(self, state):
            pass

        half_function = promote_function = float_function
        register_half_function = register_promote_function = register_float_function

    return Amp()
