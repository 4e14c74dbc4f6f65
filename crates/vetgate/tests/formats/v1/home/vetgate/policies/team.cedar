@id("interns-delete-nothing")
forbid (principal in Group::"interns", action == Action::"call", resource)
when { context.risk.destructive };
