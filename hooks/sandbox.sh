# Installs gittrail in a cloud agent's sandbox. `gittrail init --print sandbox` fills the placeholders in.
python3 -m venv /opt/gittrail
/opt/gittrail/bin/pip install git+https://HOST/OWNER/gittrail.git@COMMIT
ln -sf /opt/gittrail/bin/gittrail /usr/local/bin/gittrail
