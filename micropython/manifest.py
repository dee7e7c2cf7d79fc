# ruff: noqa: F821 (the firmware build supplies these names)
# To freeze the library, put this in the board's manifest:
#     include("path/to/micropython/manifest.py")
# Add viper=False if the port has no native emitter.
import glob
import os

options.defaults(viper=True)

# The build runs a manifest in its own directory.
files = {os.path.basename(path) for path in glob.glob("../msprt_lite/*.py")} - {"__main__.py"}
if not options.viper:
    files.remove("integer_viper.py")

package("msprt_lite", files=sorted(files), base_path="..", opt=3)
