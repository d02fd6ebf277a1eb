//! What readers asked that their pages could not answer.

use crate::render::Shown;
use crate::screen::ScreenRequest;

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    crate::projects::all(request).await
}
