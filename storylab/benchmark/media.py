"""Images, audio and video encoded afresh, so that no metadata names the tool that made them."""

import io
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from storylab.errors import InputError, MissingError
from storylab.providers import Media

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
# ffmpeg is told the container: left to guess, it would follow a playlist to other files.
_CONTAINERS = {
    "audio": {".mp3": "mp3", ".wav": "wav", ".flac": "flac", ".ogg": "ogg", ".m4a": "mov"},
    "video": {".mp4": "mov", ".mov": "mov", ".webm": "matroska", ".mkv": "matroska"},
}
KINDS = dict.fromkeys(IMAGE_SUFFIXES, "image") | {
    suffix: kind for kind, containers in _CONTAINERS.items() for suffix in containers
}
MAX_PIXELS = 50_000_000
_LONGEST_SIDE = 1568
_MOST_SECONDS = 600
_ENCODINGS = {
    "audio": ("audio/mpeg", "-map 0:a:0 -b:a 128k -id3v2_version 0 -write_xing 0 -f mp3"),
    "video": (
        "video/mp4",
        "-map 0:V:0 -map 0:a:0? -c:v libx264 -preset veryfast -pix_fmt yuv420p "
        "-vf scale='2*trunc(min(1280,iw)/2)':-2,sidedata=delete -c:a aac -f mp4",
    ),
}


def clean_image(content: bytes) -> Media:
    """The pixels alone, upright, as a PNG."""
    try:
        with Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"the image has over {MAX_PIXELS:,} pixels. Scale it down.")
            upright = ImageOps.exif_transpose(image)
            pixels = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError("not readable as an image. Export it again.") from None
    pixels.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    pixels.info.clear()
    pixels.save(buffer := io.BytesIO(), "PNG")
    return Media("image/png", buffer.getvalue())


_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")


def clean_media(path: Path) -> Media:
    suffix = path.suffix.lower()
    kind = KINDS[suffix]
    if kind == "image":
        return clean_image(path.read_bytes())
    if not (ffmpeg := shutil.which("ffmpeg")):
        raise MissingError("Blinding audio and video needs ffmpeg on PATH.")
    media_type, encoding = _ENCODINGS[kind]
    with tempfile.TemporaryDirectory(prefix="storylab-") as scratch:
        target = Path(scratch, "clean")
        command = [ffmpeg, "-nostdin", "-v", "error", "-protocol_whitelist", "file"]
        command += ["-f", _CONTAINERS[kind][suffix], "-i", f"file:{path.resolve()}"]
        command += ["-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact"]
        try:
            subprocess.run(
                [*command, *encoding.split(), str(target)],
                capture_output=True,
                check=True,
                timeout=_MOST_SECONDS,
            )
        except subprocess.CalledProcessError:
            raise InputError(f"not readable as {kind}. Export it again.") from None
        except subprocess.TimeoutExpired:
            raise InputError(f"took over {_MOST_SECONDS} s to encode. Shorten it.") from None
        return Media(media_type, target.read_bytes())
