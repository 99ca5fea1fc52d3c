"""The page that `repaint` compares with: Streamlit's own slider, a refit, and three charts."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

import sparse_core as sc
from sparse_core.data.examples import synthetic_dataset

data = synthetic_dataset(rows=200, columns=50)
path = sc.fit_path(data.X, data.y)
logs = np.log10(path.lambdas)
log_lambda = st.slider("log λ", float(logs[-1]), float(logs[0]), float(logs[30]))
fit = sc.fit(data.X, data.y, 10**log_lambda)

figures = [
    go.Figure([go.Scatter(x=logs, y=line, showlegend=False) for line in path.coef.T]).add_vline(log_lambda),
    go.Figure(go.Bar(y=fit.coef)),
    go.Figure(go.Scatter(x=data.y, y=fit.predict(data.X), mode="markers")),
]
for index, (column, figure) in enumerate(zip(st.columns(3), figures, strict=True)):
    column.plotly_chart(figure, key=f"chart_{index}")
