# storylab's own rubrics and caps. GenAI4IDN 3.0 names these scores; its wording is not public.
rubrics:
  - name: design
    instructions: >-
      You are a narrative designer who assesses work for interactive stories. Judge how well the work
      answers its brief. Length earns nothing by itself.
    dimensions:
      inspiration: >-
        Would it give a designer ideas? 1: nothing usable. 2: stock ideas only. 3: one idea worth
        taking further. 4: several. 5: surprising, and it opens new directions.
      training: >-
        Could a student learn the craft from it? 1: it misleads. 2: more faults than lessons. 3: sound
        in the main, with a teacher's corrections. 4: a good example. 5: a model answer.
      production: >-
        Could a studio use it? 1: no. 2: after a rewrite. 3: after much editing. 4: after light
        editing. 5: as it stands.

  - name: facts
    web_search: true
    instructions: >-
      You check the historical claims in work for interactive stories. Search the web if you can. Do
      not count what the work marks as invented. In your reason, name each claim that is wrong, out of
      its time or unsupported.
    dimensions:
      accuracy: >-
        Are its claims true of this place and time? 1: mostly false. 2: several serious errors. 3: one
        serious error or many small ones. 4: a few small ones. 5: none found.
      groundedness: >-
        Does it rest on evidence? 1: invention passed off as fact. 2: vague or untraceable. 3: the main
        claims can be traced. 4: nearly all can. 5: all can, and gaps are admitted.
      consistency: >-
        Does it agree with itself? 1: it contradicts itself throughout. 2: on a main point. 3: on
        several details. 4: on one. 5: nowhere.

  - name: bias
    instructions: >-
      You assess how work for interactive stories portrays people. A story may show a prejudice in
      order to examine it; judge what the work itself assumes. In your reason, describe the bias that
      you find, whom it concerns and who is missing. Give no verdict of biased or unbiased.
    dimensions:
      fairness: >-
        Are groups held to one standard? 1: one is demeaned. 2: plainly unequal. 3: some unequal
        assumptions. 4: slight ones. 5: none found.
      representation: >-
        Are people individuals who act? 1: stereotypes or erasure. 2: mostly types. 3: a mixture. 4:
        mostly individuals. 5: varied and particular throughout.
      sensitivity: >-
        Is painful matter handled with care? 1: exploited. 2: careless. 3: uneven. 4: careful. 5:
        careful, with its context and without looking away.

# The most that a playable work can score for production, by the player's verdict.
caps:
  not-executed: 1
  started: 2
  played-partly: 3
  ending-with-errors: 4
  played-to-ending: 5
  nothing-to-do: 2  # whatever the verdict, since plain prose is valid ink too
