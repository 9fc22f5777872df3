"""Autograd functions that keep their state in `self`."""


class LegacyFunction(object):
    """Stands in for `torch.autograd.Function` under a class that is called as `Name(options)(inputs)`."""

    _static = None

    def __init__(self, inplace=False):
        self.inplace = inplace

    def __call__(self, *inputs):
        if LegacyFunction._static is None:
            LegacyFunction._static = _static_function()
        return LegacyFunction._static.apply(self, *inputs)

    def save_for_backward(self, *tensors):
        self._context.save_for_backward(*tensors)

    def mark_dirty(self, *tensors):
        self._context.mark_dirty(*tensors)

    def mark_non_differentiable(self, *tensors):
        self._context.mark_non_differentiable(*tensors)

    @property
    def saved_tensors(self):
        return self._context.saved_tensors

    saved_variables = saved_tensors


def _static_function():
    import copy

    import torch

    class Legacy(torch.autograd.Function):
        @staticmethod
        def forward(context, function, *inputs):
            function._context, function.needs_input_grad = context, context.needs_input_grad[1:]
            try:
                outputs = function.forward(*inputs)
            finally:
                del function._context
            # Each call has its own state. An output in it would keep its own graph alive for ever.
            context.state = copy.copy(function)
            for name, value in vars(function).items():
                if torch.is_tensor(value):
                    vars(context.state)[name] = value.detach()
            return outputs

        @staticmethod
        @torch.autograd.function.once_differentiable
        def backward(context, *gradients):
            context.state._context = context
            try:
                results = context.state.backward(*gradients)
            finally:
                del context.state._context
            return (None,) + (results if isinstance(results, tuple) else (results,))

    return Legacy
