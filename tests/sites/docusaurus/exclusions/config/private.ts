export const privateFolders = ['internal', 'slashed/', '**/vault', 'team-*'] as const;
