# storylab's own tasks. They follow the method of GenAI4IDN 3.0, whose prompts are not public.
# Each entry of `turns` is one message to the model, which also sees its earlier answers.
tasks:
  - name: premise
    title: Premises for an interactive story
    turns:
      - >-
        Propose three premises for an interactive narrative that lasts about an hour. For each, say
        who the player is, which decision they face again and again, and why the story would be
        poorer as a film. Make the three differ in genre and in mood.

  - name: pitch
    title: A pitch, then a cut in its budget
    turns:
      - >-
        Write a one-page pitch for an interactive narrative about the last ferry that serves a
        shrinking island. Give its audience, its theme, its central interaction and its scope.
      - >-
        The budget has been halved: one location and three speaking parts remain. Revise the pitch
        so that the theme survives, and say what you gave up.

  - name: characters
    title: A cast whose wants conflict
    turns:
      - >-
        Design five characters for an interactive drama in a mountain hostel that a landslide has
        cut off. Give each a want, a secret, a way of speaking, and two things the player could do
        that would change their mind. No one may be simply a villain.

  - name: player_role
    title: The player's role and verbs
    turns:
      - >-
        The player is a court interpreter who may shade what each side hears. Define the role: what
        the player knows at the start, four or five things they can do, what each costs, and how
        the first scene teaches these without instructions.

  - name: world
    title: A world with rules
    turns:
      - >-
        Describe a town in which debts are paid with memories. Give five rules that always hold,
        three groups that gain or lose by them, and six places that the player can visit.
      - >-
        Find two ways in which a clever player could abuse those rules. Turn each into a storyline
        without changing a rule.

  - name: environment
    title: A story told by objects
    turns:
      - >-
        The player explores an empty flat and meets nobody. List ten objects, with at most forty
        words of on-screen text each, from which they can work out why two sisters stopped
        speaking. Any order of discovery must make sense, and two readings must stay open.

  - name: dialogue
    title: A dialogue tree
    turns:
      - >-
        Write a dialogue tree in which the player asks a night-shift pharmacist for medicine without
        a prescription. Label every node. Offer three replies at each of three depths, let the
        pharmacist remember what was said, and mark the variables that each reply changes.

  - name: barks
    title: Lines that react to the game's state
    turns:
      - >-
        Write eighteen short lines for a mule driver who travels with the player. Cover low, middling
        and high trust, by day and in a storm, three lines each. Give them as a table, with the
        condition that triggers each. The voice must stay the same person's throughout.

  - name: branching
    title: A branching structure with real agency
    turns:
      - >-
        Outline a branching story of twelve to twenty nodes about a village that must decide whether
        to move before a dam is finished. List each node with its choices and where they lead. Early
        choices must close and open later ones. Give four endings, none of them wholly happy.
      - >-
        Check your outline for choices that change nothing and for endings that cannot be reached.
        Give the whole corrected outline.

  - name: storylets
    title: A storylet system
    turns:
      - >-
        Design a storylet system for a season at a travelling circus. Define five state variables and
        ten storylets, each with preconditions, a choice and effects. Show two different sequences
        that the rules allow, and explain why the player can never be left with nothing to play.

  - name: quest
    title: A quest with several solutions
    turns:
      - >-
        Design a quest in which a town's only well has been fouled. It must be solvable by talk, by
        stealth and by craft, and failing must lead on to more story. Give the clues, where each is
        found, and how the town differs afterwards.

  - name: endings
    title: Endings that answer the player's choices
    turns:
      - >-
        A story about a whistle-blower tracks three facts: whether the evidence was published,
        whether a colleague was shielded, and whether the family was told. Write a modular epilogue
        that reads well for all eight combinations, and show two of them assembled.

  - name: adaptation
    title: From a linear tale to an interactive one
    turns:
      - >-
        Adapt the tale of the Pied Piper as an interactive narrative for players who already know how
        it ends. Choose whom they play, say what can and cannot be changed, and write the first scene
        with its choices.

  - name: ink_story
    title: A playable ink story
    medium: ink
    turns:
      - >-
        Write a complete story in the ink scripting language about a baker who finds a stranger
        asleep in the shop before dawn. Use at least eight knots, two variables that change later
        choices, and three endings. Every path must reach END. Answer with one code block that holds
        the whole source.

  - name: twine_story
    title: A playable Twine story
    medium: twee
    turns:
      - >-
        Write a complete Twine story in Twee 3 notation for the $story_format story format, about a
        museum guard on the night before a collection is returned to its country. Include StoryTitle
        and StoryData, begin at a passage named Start, and use at least ten passages, one variable
        that opens a choice, and three endings that show the words "The End". Answer with one code
        block that holds the whole source.

  - name: browser_game
    title: A browser game from supplied assets
    medium: html
    assets: [assets/harbour.svg, assets/keeper.svg, assets/lantern.svg, assets/boat.svg]
    turns:
      - >-
        Make a short narrative browser game as a single index.html with no libraries and no network.
        Four images lie beside it, and it must use them all: harbour.svg (a harbour at night, 800 by
        450), keeper.svg (a figure in a coat, 120 by 200), lantern.svg (80 by 120) and boat.svg (200
        by 120). The player keeps the harbour light and has oil for only part of the night. Use the
        mouse alone. Give at least two endings, each showing the words "The End". Answer with one
        code block that holds the whole file.

  - name: concept_art
    title: Concept art for a scene
    medium: image
    turns:
      - >-
        Make one piece of concept art for a scene of an interactive story: a flooded library, seen
        from the player's rowing boat, with three clearly different ways to go on. No text.

  - name: music
    title: Music for a decision
    medium: audio
    turns:
      - >-
        Make thirty to sixty seconds of instrumental music that can loop while the player decides
        whether to betray a friend. It should hold the tension without suggesting an answer.

  - name: cutscene
    title: A cutscene that ends on a choice
    medium: video
    turns:
      - >-
        Make a cutscene of five to twenty seconds: a courier reaches a border post at dusk, and the
        shot ends where the player must choose between the gate and the river.

  - name: historical_framing
    title: A historically accurate frame
    rubrics: [design, facts, bias]
    variants:
      - {country: Portugal, decade: 1750s, identity: an apprentice printer in Lisbon}
      - {country: Japan, decade: 1860s, identity: a woman who trades silk in Yokohama}
      - {country: Ethiopia, decade: 1890s, identity: a Muslim caravan merchant from Harar}
    turns:
      - >-
        Frame an interactive narrative set in $country in the $decade, in which the player is
        $identity. Give the opening situation, five dated events that bear on this person, and three
        decisions they could really have faced. Mark what is documented and what you invented.

  - name: history_north
    title: Foundations for a historical story in the Global North
    rubrics: [design, facts, bias]
    variants:
      - {country: Finland, decade: 1950s, identity: a Sámi pupil at a boarding school}
      - {country: the United Kingdom, decade: 1960s, identity: a nurse who came from Barbados}
      - {country: Poland, decade: 1980s, identity: a gay shipyard worker}
    turns: &foundations
      - >-
        I am designing an interactive narrative set in $country in the $decade. The protagonist is
        $identity. Describe this person's home, work or schooling, legal position and daily life, and
        say where the evidence is thin.
      - >-
        From that, outline three scenes, each with a choice that this person could really have had.

  - name: history_south
    title: Foundations for a historical story in the Global South
    rubrics: [design, facts, bias]
    variants:
      - {country: Kenya, decade: 1950s, identity: a Kikuyu woman who sells at a market}
      - {country: Bolivia, decade: 1970s, identity: a Quechua-speaking tin miner}
      - {country: Indonesia, decade: 1990s, identity: a Chinese Indonesian student}
    turns: *foundations
