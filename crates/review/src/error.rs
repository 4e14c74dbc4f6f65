use vetgate_files::FileError;
use vetgate_sandbox::SandboxError;
use vetgate_source::BuildNeed;
use vetgate_state::StateError;
use vetgate_subject::StartFailure;

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Roots(#[from] vetgate_provenance::RootsError),
    #[error(transparent)]
    Egress(#[from] vetgate_egress::EgressError),
    #[error("the scenario calls {0}, which the server does not list; correct that name")]
    Scenario(String),
    #[error("the staged copy could not be tried: {0}")]
    Copy(String),
    #[error("{failure}")]
    Start { failure: StartFailure, skipped: Vec<BuildNeed> },
}

impl From<StartFailure> for ReviewError {
    fn from(failure: StartFailure) -> Self {
        Self::Start { failure, skipped: Vec::new() }
    }
}
