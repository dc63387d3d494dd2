"""Package edge_mm from the values in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]
EXTRA = "_requirements"

setup(
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    keywords=settings["keywords"].split(),
    license_expression=settings["license"],
    python_requires=f">={settings['min_python']}",
    packages=find_packages(include=["edge_mm*"], exclude=["edge_mm.fixtures"]),
    package_data={"edge_mm": ["py.typed", "porting/calibration_data/*"]},
    install_requires=settings["requirements"].split(),
    extras_require={key.removesuffix(EXTRA): value.split() for key, value in settings.items() if key.endswith(EXTRA)},
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": [f"{settings['lib_name']}=edge_mm._modidx:d"],
    },
)
