# The hooks use the project's own environment: run `make lint` once to create it.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types_or: [python, jupyter]
      - id: clear-notebook-outputs
        name: clear notebook outputs, which can quote stories
        entry: .venv/bin/jupyter nbconvert --clear-output --inplace
        language: system
        files: ^notebooks/.*\.ipynb$
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^storylab/
        pass_filenames: false
