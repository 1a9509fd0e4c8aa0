"""The peer for serving: a unit browser as it is usually written, with cached data and Streamlit's default settings."""

import numpy as np
import plotly.express as px
import streamlit as st
import torch
from sklearn.decomposition import PCA

import digitviz


@st.cache_resource
def load() -> tuple:
    run = digitviz.load("mnist-mlp")
    images, labels = run.test.images, run.test.labels
    with torch.no_grad():
        hidden = run.model.activations(torch.tensor(images))["hidden1"].numpy()
    by_class = np.stack([hidden[labels == label].mean(0) for label in range(10)])
    weights = [run.model.weight(layer).numpy() for layer in ("hidden1", "output")]
    return images, hidden, by_class, PCA(2).fit_transform(hidden), *weights


images, hidden, by_class, points, first, last = load()
st.title("Units")
unit = st.selectbox("Unit", range(len(first)))
left, right = st.columns(2)
left.plotly_chart(px.imshow(first[unit].reshape(28, 28), color_continuous_scale="RdBu_r", color_continuous_midpoint=0))
right.plotly_chart(px.bar(x=range(10), y=last[:, unit], title="Weights to the outputs"))
left.plotly_chart(px.bar(x=range(10), y=by_class[:, unit], title="Mean response by class"))
right.plotly_chart(px.scatter(x=points[:, 0], y=points[:, 1], color=hidden[:, unit], title="Where it is active"))
st.image(list(images[np.argsort(-hidden[:, unit])[:12]]), width=56)
