apiVersion: v2
name: lull
description: Explains on every node where the time of its pods goes
version: 0.1.0
appVersion: 0.1.0
# Earlier releases lack the field appArmorProfile.
kubeVersion: ">=1.30.0-0"
