# Name models as Inspect does. Their keys come from the environment, such as OPENAI_API_KEY.
# These three need no key and only show that a run works: this rater rarely gives a readable reply.
models:
  - model: hf/openai-community/gpt2
    settings: {max_tokens: 120}
  - model: hf/distilbert/distilgpt2
    settings: {max_tokens: 120}

raters:
  - model: hf/HuggingFaceTB/SmolLM2-135M-Instruct
    settings: {max_tokens: 80}

include: [tasks.yaml, rubrics.yaml]
builtin_tasks: false
budget: {calls: 1000}
