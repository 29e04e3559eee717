"""The Evaluator of Pérez y Pérez et al. (2011), and novelty in prose."""
