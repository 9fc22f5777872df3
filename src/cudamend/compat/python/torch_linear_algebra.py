"""PyTorch's old linear algebra. The successors differ in argument order, default triangle and result."""


def _has_linalg():
    import torch

    return hasattr(getattr(torch, "linalg", None), "lu_factor")


def _named(fields, *values):
    import collections

    types = vars(_named)
    if fields not in types:
        types[fields] = collections.namedtuple("result", fields)
    return types[fields](*values)


def symeig(input, eigenvectors=False, upper=True):
    import torch

    if not _has_linalg():
        return torch.symeig(input, eigenvectors, upper)
    values, vectors = torch.linalg.eigh(input, "U" if upper else "L")
    return _named("eigenvalues eigenvectors", values, vectors if eigenvectors else torch.zeros_like(input))


def eig(input, eigenvectors=False):
    import torch

    if not _has_linalg():
        return torch.eig(input, eigenvectors)
    values, vectors = torch.linalg.eig(input)
    # The two columns of a conjugate pair held the real and the imaginary part of its first vector.
    packed = torch.where(values.imag < 0, -vectors.imag, vectors.real) if eigenvectors else input.new_empty(0)
    return _named("eigenvalues eigenvectors", torch.view_as_real(values), packed)


def solve(input, A):
    import torch

    if not _has_linalg():
        return (getattr(torch, "solve", None) or torch.gesv)(input, A)
    columns = input.unsqueeze(-1) if input.dim() == 1 else input
    factors, pivots = torch.linalg.lu_factor(A)
    return _named("solution LU", torch.linalg.lu_solve(factors, pivots, columns), factors)


def lstsq(input, A):
    import torch

    if not _has_linalg():
        return (getattr(torch, "lstsq", None) or torch.gels)(input, A)
    columns, unknowns = input.unsqueeze(-1) if input.dim() == 1 else input, A.shape[1]
    if A.shape[0] < unknowns:
        return _named("solution QR", torch.linalg.pinv(A).mm(columns), torch.geqrf(A.t())[0].t())
    factors, scales = torch.geqrf(A)
    rotated = torch.ormqr(factors, scales, columns, transpose=True)
    solution = torch.linalg.solve_triangular(factors[:unknowns], rotated[:unknowns], upper=True)
    # Below the solution stood the residuals.
    return _named("solution QR", torch.cat((solution, rotated[unknowns:])), factors)


def qr(input, some=True):
    import torch

    if not _has_linalg():
        return torch.qr(input) if some else torch.qr(input, some=False)
    return torch.linalg.qr(input, "reduced" if some else "complete")


def cholesky(input, upper=False):
    import torch

    if not _has_linalg():
        return (getattr(torch, "cholesky", None) or torch.potrf)(input, upper=upper)
    if upper:
        return torch.linalg.cholesky(input.transpose(-1, -2)).transpose(-1, -2)
    return torch.linalg.cholesky(input)


def potrf(a, upper=True):
    return cholesky(a, upper)


def potrs(b, u, upper=True):
    import torch

    columns = b.unsqueeze(-1) if b.dim() == 1 else b
    return (getattr(torch, "cholesky_solve", None) or torch.potrs)(columns, u, upper=upper)


def potri(u, upper=True):
    import torch

    return (getattr(torch, "cholesky_inverse", None) or torch.potri)(u, upper=upper)


def trtrs(b, A, upper=True, transpose=False, unitriangular=False):
    import torch

    columns = b.unsqueeze(-1) if b.dim() == 1 else b
    function = getattr(torch, "triangular_solve", None) or torch.trtrs
    return function(columns, A, upper=upper, transpose=transpose, unitriangular=unitriangular)


def matrix_rank(input, tol=None, symmetric=False):
    import torch

    function = torch.linalg.matrix_rank if _has_linalg() else torch.matrix_rank
    switch = {"hermitian" if _has_linalg() else "symmetric": symmetric}
    return function(input, **switch) if tol is None else function(input, tol, **switch)


def btrifact(A, pivot=True):
    import torch

    return torch.linalg.lu_factor(A, pivot=pivot) if _has_linalg() else torch.btrifact(A, pivot=pivot)


def btrisolve(b, LU_data, LU_pivots):
    import torch

    if not _has_linalg():
        return torch.btrisolve(b, LU_data, LU_pivots)
    if b.dim() == 2:
        return torch.linalg.lu_solve(LU_data, LU_pivots, b.unsqueeze(-1)).squeeze(-1)
    return torch.linalg.lu_solve(LU_data, LU_pivots, b)
