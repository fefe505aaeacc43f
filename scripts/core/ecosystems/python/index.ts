import type { Ecosystem } from "../ecosystem.ts";
import { detect } from "./detect.ts";

export const python: Ecosystem = {
  name: "python",
  manifests: ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini"],
  lockfiles: ["uv.lock", "poetry.lock"],
  sources: /\.pyi?$|(^|\/)(pyproject\.toml|requirements[^/]*\.txt)$/,
  env: (cache) => ({
    PIP_CACHE_DIR: `${cache}/pip`,
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    UV_CACHE_DIR: `${cache}/uv`,
    UV_PYTHON_INSTALL_DIR: `${cache}/uv-python`,
    POETRY_CACHE_DIR: `${cache}/poetry`,
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    // Bytecode is matched to its source by size and whole seconds, which a quick edit defeats.
    PYTHONDONTWRITEBYTECODE: "1",
  }),
  detect,
};
