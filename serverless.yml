# The plugin derives the functions, their roles, schedules and bucket from kubecast.yaml.
# This file also works as it is in a folder of your own: see docs/how-to/deploy.md.
service: kubecast

provider:
  name: aws
  region: ${opt:region, env:AWS_REGION, "us-east-1"}

plugins:
  - kubecast/serverless

custom:
  kubecast:
    config: ${env:KUBECAST_CONFIG, "kubecast.yaml"}
