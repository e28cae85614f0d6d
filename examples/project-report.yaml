# yaml-language-server: $schema=../schemas/plan.schema.json
#
# A first look at any git repository, with no model:  reeve run --file examples/project-report.yaml
# The four surveys run at once, in the sandbox, and the report comes back as a diff to approve.
summary: Write a report on recent work, hot spots, large files and open notes

tasks:
  - id: recent
    tool: run_command
    params:
      command: git --no-pager log -10 --date=short --format='%ad  %s'

  - id: hot_spots
    tool: run_command
    params:
      command: git log -500 --format= --name-only | grep . | sort | uniq -c | sort -rn | sed -n 1,10p

  - id: largest
    tool: run_command
    params:
      command: git ls-files -z | xargs -0 du -k 2>/dev/null | sort -rn | sed -n 1,10p

  - id: notes
    tool: search_files
    params:
      pattern: '\b(TODO|FIXME|HACK)\b'

  - id: report
    tool: write_file
    params:
      path: PROJECT-REPORT.md
      content: |
        # Project report

        ## Recent commits

        ```
        ${{ tasks.recent.output.output }}```

        ## Most often changed

        ```
        ${{ tasks.hot_spots.output.output }}```

        ## Largest files, in kB

        ```
        ${{ tasks.largest.output.output }}```

        ## Open notes

        ```
        ${{ tasks.notes.output }}
        ```

checks:
  - test -s PROJECT-REPORT.md
