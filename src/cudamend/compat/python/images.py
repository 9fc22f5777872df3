"""Image functions of SciPy, Pillow, scikit-image and Matplotlib that are gone."""

from .calls import renamed


def bytescale(data, cmin=None, cmax=None, high=255, low=0):
    """Stretches anything but uint8 over the whole range."""
    import numpy

    if data.dtype == numpy.uint8:
        return data
    cmin = data.min() if cmin is None else cmin
    cmax = data.max() if cmax is None else cmax
    scale = float(high - low) / (float(cmax - cmin) or 1)
    return (((data - cmin) * scale + low).clip(low, high) + 0.5).astype(numpy.uint8)


def fromimage(im, flatten=False, mode=None):
    import numpy

    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    return numpy.array(im.convert("F") if flatten else im.convert("L") if im.mode == "1" else im)


def toimage(arr, high=255, low=0, cmin=None, cmax=None, pal=None, mode=None, channel_axis=None):
    import numpy
    from PIL import Image

    data = numpy.asarray(arr)
    if data.ndim == 3:
        if channel_axis is None:
            channel_axis = data.shape.index(3 if 3 in data.shape else 4)
        data = numpy.moveaxis(bytescale(data, cmin, cmax, high, low), channel_axis, 2)
        mode = mode or {3: "RGB", 4: "RGBA"}[data.shape[2]]
    elif mode == "F":
        data = data.astype(numpy.float32)
    elif mode == "1":
        return Image.fromarray(data > high)
    elif mode == "I":
        cmin, cmax = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
        data = ((data * 1.0 - cmin) * (high - low) / (cmax - cmin) + low).astype(numpy.uint32)
    else:
        data, mode = bytescale(data, cmin, cmax, high, low), "L"
    image = Image.frombytes(mode, (data.shape[1], data.shape[0]), data.tobytes())
    if pal is not None and mode == "L":
        image.putpalette(numpy.asarray(pal, numpy.uint8).tobytes())
    return image


def imread(name, flatten=False, mode=None):
    from PIL import Image

    return fromimage(Image.open(name), flatten, mode)


def imsave(name, arr, format=None):
    toimage(arr, channel_axis=2).save(name, format)


def _filter(name):
    return {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}[name]


def imresize(arr, size, interp="bilinear", mode=None):
    """An integer `size` is a percentage, a float a fraction, and a pair is height and width."""
    import numbers

    image = toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        fraction = size / 100 if isinstance(size, numbers.Integral) else size
        size = (image.size[1] * fraction, image.size[0] * fraction)
    return fromimage(image.resize((int(size[1]), int(size[0])), _filter(interp)))


def imrotate(arr, angle, interp="bilinear"):
    return fromimage(toimage(arr).rotate(angle, _filter(interp)))


def getsize(font, text, *arguments, **keywords):
    if hasattr(font, "getsize"):
        return font.getsize(text, *arguments, **keywords)
    return font.getbbox(text, "", *arguments, **keywords)[2:]


def textsize(draw, text, *arguments, **keywords):
    if hasattr(draw, "textsize"):
        return draw.textsize(text, *arguments, **keywords)
    return draw.textbbox((0, 0), text, *arguments, **keywords)[2:]


def tostring_rgb(canvas):
    import numpy

    if hasattr(canvas, "tostring_rgb"):
        return canvas.tostring_rgb()
    return numpy.asarray(canvas.buffer_rgba())[..., :3].tobytes()


def circle(r, c, radius, shape=None):
    from skimage import draw

    return (
        draw.disk((r, c), radius, shape=shape) if hasattr(draw, "disk") else draw.circle(r, c, radius, shape)
    )


def marching_cubes_classic(volume, level=None, spacing=(1.0, 1.0, 1.0), gradient_direction="descent"):
    from skimage import measure

    options = {"spacing": spacing, "gradient_direction": gradient_direction}
    if hasattr(measure, "marching_cubes_classic"):
        return measure.marching_cubes_classic(volume, level, **options)
    return measure.marching_cubes(volume, level, method="lorensen", **options)[:2]


def compare_ssim(X, Y, *arguments, **keywords):
    """Floats counted as lying between -1 and 1, unless a range was given."""
    from skimage import measure

    if hasattr(measure, "compare_ssim"):
        return measure.compare_ssim(X, Y, *arguments, **keywords)
    from skimage.metrics import structural_similarity

    positional = ("win_size", "gradient", "data_range", "multichannel", "gaussian_weights", "full")
    keywords.update(zip(positional, arguments))
    if keywords.get("data_range") is None and X.dtype.kind == "f":
        keywords["data_range"] = 2
    return renamed(structural_similarity, multichannel=("channel_axis", -1))(X, Y, **keywords)
