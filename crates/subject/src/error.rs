use vetgate_command::CommandError;
use vetgate_source::SourceError;

#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("its entry needs the variable {0}, which is not set; set it where vetgate is started")]
    Unset(String),
    #[error(
        "the variable {0} fills an argument, and its value starts with `-`, so the server would take it for an option; write the option in the entry"
    )]
    OptionInSlot(String),
    #[error("`dev = true` is for local code, and this entry starts a package; remove the line")]
    DevPackage,
    #[error("the secret in {name} cannot be read, since {problem}; write it into the entry again")]
    Kept { name: String, problem: String },
    #[error("{0}")]
    Remote(String),
}
