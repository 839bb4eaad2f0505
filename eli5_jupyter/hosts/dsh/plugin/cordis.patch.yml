- insert:
    - id: eli5
      name: eli5-jupyter-dsh
