# Health checks for Argo CD, as a patch of its own ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/argocd/argocd-cm.yaml
data:
  resource.customizations.health.temporal.io_WorkerDeployment: |
    local ready
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        ready = condition
      end
    end
    if ready == nil then
      return { status = "Progressing", message = "Waiting for the controller" }
    end
    if ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    end
    -- A first sync passes through the last two while the Connection and the config are applied.
    local statuses = {
      WaitingForPromotion = "Suspended",
      WaitingForApproval = "Suspended",
      RolloutPaused = "Suspended",
      RolloutAborted = "Degraded",
      WaitingForPollers = "Progressing",
      WaitingForData = "Progressing",
      Ramping = "Progressing",
      Watching = "Progressing",
      Deleting = "Progressing",
      ConnectionNotFound = "Progressing",
      WaitingForConfig = "Progressing",
    }
    -- Only Manual waits for a person. Otherwise a promotion waits for a gate or for pods.
    if obj.spec.rollout.strategy ~= "Manual" then
      statuses.WaitingForPromotion = "Progressing"
    end
    return { status = statuses[ready.reason] or "Degraded", message = ready.message }

  resource.customizations.health.temporal.io_WorkerResourceTemplate: &template |
    local ready
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        ready = condition
      end
    end
    if ready == nil then
      return { status = "Progressing", message = "Waiting for the controller" }
    end
    if ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    end
    local waiting = { Applying = true, WaitingForHandOver = true, WorkerDeploymentNotFound = true, ValuesNotFound = true }
    return { status = waiting[ready.reason] and "Progressing" or "Degraded", message = ready.message }

  resource.customizations.health.slipway.dev_BuildResourceTemplate: *template
