FROM python:3.14-slim

RUN useradd --create-home explorer
WORKDIR /opt/source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir .

USER explorer
WORKDIR /home/explorer
ENV STREAMLIT_SERVER_HEADLESS=true
RUN sparsity-explorer compile

EXPOSE 8501
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8501/_stcore/health', timeout=5)"]
CMD ["sparsity-explorer", "--host", "0.0.0.0", "--port", "8501"]
