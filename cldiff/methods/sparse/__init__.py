"""ASDS and NCSR, the paper's two sparse-coding baselines. Planes are luma, height x width, from 0 to 255."""
