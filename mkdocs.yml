site_name: adaptive-transfer
theme:
  name: mkdocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start: index.md
  - Guides:
      - Borrowing another site's data: borrow.md
      - Auditing cheap labels: audit.md
      - Numbers and several classes: outcomes.md
      - Text and labellers: text.md
      - How were your labels collected?: collection.md
      - Rows that belong together: people.md
      - Reading the report: report.md
      - Checking a model on new rows: evaluate.md
      - Choosing an estimator: choosing.md
      - Sources larger than one machine: dask.md
  - Method:
      - How it works: method.md
      - Simulation study: study.md
  - Benchmarks:
      - Accuracy: accuracy.md
      - How far the report's claims hold: honesty.md
      - Accuracy of audits: audit-accuracy.md
      - Speed: speed.md
  - Reference:
      - Command: command.md
      - Files: files.md
      - How labels are read: labels.md
      - Python: api.md
      - Model files: model-files.md
      - Contributing: contributing.md
