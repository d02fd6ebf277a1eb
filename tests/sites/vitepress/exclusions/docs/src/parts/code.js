// MARKOUTSIDESNIPPET
// #region setup
start(); // MARKSNIPPET
// #endregion setup
